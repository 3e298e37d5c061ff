"""The HTTP API: commands that only read, as routes."""
