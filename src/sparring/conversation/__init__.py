"""The simulated user, the turn loop and its endings."""
