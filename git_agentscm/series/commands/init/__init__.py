"""`init`: adopting a branch's commits, or fetching a published series."""
