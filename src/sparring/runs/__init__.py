"""Plan a run, play it, and gate on it."""
