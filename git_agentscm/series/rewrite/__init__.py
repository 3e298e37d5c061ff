"""Rewriting a series: replaying patches, stopping at conflicts, and moving the branch."""
