"""Private snapshots of a working tree."""
