"""Finding what is wrong with our state, and pruning what is old."""
