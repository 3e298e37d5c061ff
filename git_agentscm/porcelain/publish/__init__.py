"""`publish`, and proposing a publication for review first."""
