"""Answer questions about a transcript, one file per kind of answerer."""
