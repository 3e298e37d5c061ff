"""What an identity needs to know and has not seen."""
