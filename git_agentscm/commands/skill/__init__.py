"""Follow a procedure, such as the way to a merged pull request."""
