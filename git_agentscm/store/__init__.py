"""State in private refs: records, the journal, the operation log and recovery tags. Also local caches."""
