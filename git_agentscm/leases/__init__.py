"""Leases: who holds which paths, why, and until when. Only `commands` may import pydantic."""
