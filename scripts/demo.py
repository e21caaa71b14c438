"""Install Sparring with the embedded model, and run `sparring demo`."""

import sys
from pathlib import Path

from environment import install, run

if __name__ == "__main__":
    run(install(["local", "ui"]), "-m", "sparring", "demo", *sys.argv[1:], cwd=Path.cwd())
