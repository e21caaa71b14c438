"""Write `requirements.lock` again. Arguments, such as `--upgrade`, go to `uv pip compile`."""

import sys

from environment import LOCK, VENV, programs_in, run

FLAGS = ("--universal", "--all-extras", "--python-version=3.11", "--no-annotate", "--quiet")

if __name__ == "__main__":
    header = "--custom-compile-command=python3 scripts/lock.py"
    uv = programs_in(VENV) / "uv"
    run(uv, "pip", "compile", "pyproject.toml", *FLAGS, header, "-o", LOCK, *sys.argv[1:])
