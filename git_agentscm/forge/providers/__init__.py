"""The API of each forge, and the HTTP below it. Only these need the extra `forge`."""
