"""Commits and their files, in bounded pieces, for programs that have no git of their own."""
