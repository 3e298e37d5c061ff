"""Keep private snapshots of the working tree."""
