"""Keep named sets of documents, for yourself."""
