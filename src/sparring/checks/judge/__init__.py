"""The judge: a model that answers plain-word questions."""
