"""A file for each command, in a folder for each noun. What several share begins with an underscore."""
