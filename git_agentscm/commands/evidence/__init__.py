"""Record and inspect what was checked."""
