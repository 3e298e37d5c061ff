"""Propose a change to a branch or to the memory."""
