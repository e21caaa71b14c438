"""The embedded model: a chat model that runs inside this process."""

import os

# Read when torch is imported. By default its threads spin for so long that the model runs many
# times slower as soon as another program, such as the app under test, wants a core.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
