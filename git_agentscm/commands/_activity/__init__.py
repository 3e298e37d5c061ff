"""The parts of `activity`."""
