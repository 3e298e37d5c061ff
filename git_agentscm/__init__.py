"""Land work on a moving branch, with Git as the only engine."""

__version__ = "0.1.0"
