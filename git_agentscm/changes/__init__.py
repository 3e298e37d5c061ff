"""A change, from its start to its landing."""
