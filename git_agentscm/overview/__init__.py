"""Where everything stands, from the other capabilities' own commands."""
