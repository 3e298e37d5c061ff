"""The results of the commands in `porcelain`."""
