"""Work that another agent can pick up: its events, and what they add up to."""
