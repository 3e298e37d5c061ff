"""The parts of `sync`."""
