"""Suggestions for conflicts. Each is a guess, made by a rule that can be said in plain words."""
