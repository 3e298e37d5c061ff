"""Shared guidance for agents, as a project sees it."""
