"""`resolve`: for any conflicted index, and for the guesses that a series has."""
