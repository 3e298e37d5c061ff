"""Results for a person. `response` finds the function that shows each."""
