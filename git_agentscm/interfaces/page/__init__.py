"""The pages: read-only, rendered from the commands' own results, and without any script."""
