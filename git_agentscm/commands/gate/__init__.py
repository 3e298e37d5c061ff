"""See what the policy still asks for."""
