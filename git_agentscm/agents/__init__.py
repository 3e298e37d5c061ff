"""The coding agents' own programs and formats."""
