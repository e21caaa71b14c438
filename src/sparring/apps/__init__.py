"""The thing under test: an HTTP endpoint, a Python function or a hosted assistant."""
