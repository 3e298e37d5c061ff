"""Pull and merge requests, commit statuses, and what happened after a merge."""
