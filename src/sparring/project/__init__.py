"""Find, read, shape-check and save a user's files."""
