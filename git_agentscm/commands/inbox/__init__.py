"""Read what is new for you, and write to others."""
