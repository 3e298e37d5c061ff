"""Everything that a user or a program talks to. Nothing else reads arguments or prints."""
