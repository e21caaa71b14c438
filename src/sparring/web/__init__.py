"""The web app: a door onto the same files, runs and history as the command line."""
