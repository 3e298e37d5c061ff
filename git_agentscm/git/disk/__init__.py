"""Files that git reads too, and what differs from one file system to another."""
