"""What goes between clones, for every capability at once: `publish` and `sync`."""
