"""Which branches and worktrees will collide when they land. Only `command` may import pydantic."""
