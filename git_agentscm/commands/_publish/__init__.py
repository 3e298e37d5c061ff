"""The parts of `publish`."""
