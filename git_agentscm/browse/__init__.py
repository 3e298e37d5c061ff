"""Read-only commands for programs that have no git of their own: commits, files, work and workflows."""
