"""The only code that runs git. It knows Git's nouns, and nothing of series or commands."""
