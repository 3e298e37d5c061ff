"""`sync`: the series, the records, the leases and the memory, each with a remote."""
