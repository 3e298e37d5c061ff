"""The merge queue: building, judging and moving the target."""
