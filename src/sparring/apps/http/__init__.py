"""An app behind an HTTP address."""
