"""Which branches and worktrees will collide when they land. Only `commands` may import pydantic."""
