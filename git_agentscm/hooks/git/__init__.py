"""Git's hooks: pre-commit, pre-push and the server's pre-receive."""
