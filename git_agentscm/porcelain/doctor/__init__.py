"""`doctor`: finding what is wrong with our state, and repairing it."""
