"""What every feature shares: how a command is declared, the policy file, paging, globs and who is acting."""
