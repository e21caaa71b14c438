"""The embedded model: a chat model that runs inside this process."""
