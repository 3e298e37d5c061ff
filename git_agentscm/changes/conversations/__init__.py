"""What was said in the sessions that did a piece of work."""
