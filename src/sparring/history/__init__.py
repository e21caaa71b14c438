"""Runs and trials, durable as they end."""
