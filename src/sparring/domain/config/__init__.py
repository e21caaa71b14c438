"""The keys of `sparring.yaml`."""
