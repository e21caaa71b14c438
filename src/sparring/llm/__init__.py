"""One small interface to a model, with retries and usage counted above the providers."""
