"""Graphs of checks, and their runs."""
