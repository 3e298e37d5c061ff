"""Run checks that depend on one another."""
