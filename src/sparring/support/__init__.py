"""Small services that several folders need."""
