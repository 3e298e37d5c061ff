"""The results of the commands in `series`."""
