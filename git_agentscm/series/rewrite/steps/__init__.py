"""From what a series is and what is asked of it, to the steps of a rewrite."""
