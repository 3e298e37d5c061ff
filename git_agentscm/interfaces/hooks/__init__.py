"""The entry points that git and coding agents call. They load as little as they can."""
