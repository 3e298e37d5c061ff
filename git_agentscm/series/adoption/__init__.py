"""Beginning a series: from a branch's own commits, or from a published one."""
