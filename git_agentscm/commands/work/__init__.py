"""Keep a record that another agent can pick up."""
