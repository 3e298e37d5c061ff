"""The documents that a series can keep in its tree, and the patch that owns them."""
