"""Read commits and their files."""
