"""Read the series."""
