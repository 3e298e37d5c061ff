"""Open and follow pull and merge requests."""
