"""Warn at commit and push, and have agents take leases as they edit."""
