"""The parts of `resolve`."""
