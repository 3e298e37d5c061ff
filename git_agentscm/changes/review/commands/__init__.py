"""The commands `draft` and `review`."""
