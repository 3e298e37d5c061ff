"""A series on a remote: what is published, what may replace it, and merging two clones' versions."""
