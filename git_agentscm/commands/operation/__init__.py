"""Inspect, continue or abort an operation that has stopped."""
