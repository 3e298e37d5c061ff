"""What differs from one file system to another."""
