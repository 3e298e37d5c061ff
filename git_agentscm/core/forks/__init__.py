"""What every feature must respect of a fork. Only `series/` changes a series."""
