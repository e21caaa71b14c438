"""Spread a run's trials over workers, which reach it only through a Temporal server."""
