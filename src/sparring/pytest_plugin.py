"""pytest --sparring."""
