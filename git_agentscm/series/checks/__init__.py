"""Whether a series keeps its own rules."""
