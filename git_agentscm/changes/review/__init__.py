"""Drafts and reviews, of a branch or of the memory."""
