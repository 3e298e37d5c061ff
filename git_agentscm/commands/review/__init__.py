"""Read, approve and merge drafts."""
