"""Merges in memory, and their conflicts."""
