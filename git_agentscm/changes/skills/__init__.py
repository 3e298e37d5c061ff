"""Procedures that a repository adopts, and how far a branch has come in each."""
