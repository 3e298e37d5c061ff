"""Hold paths, so that others keep off them."""
