"""Say what the branch must keep."""
