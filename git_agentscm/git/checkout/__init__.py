"""The index and the files of a working tree."""
