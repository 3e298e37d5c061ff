"""The commands for private snapshots of a working tree. `store.timeline` keeps them."""
