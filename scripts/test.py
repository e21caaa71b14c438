"""Install everything that the tests need, and run them. Other arguments go to pytest."""

import argparse

from environment import install, run
from programs import TOOLS, from_conda_forge, install_node_packages, put_on_path

EXTRAS = ["dev", "providers", "ui", "mcp", "temporal"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--lint", action="store_true", help="first run ruff, mypy and the layers")
    parser.add_argument("--python", metavar="3.X", help="use this Python, without the local extra")
    options, for_pytest = parser.parse_known_args()

    python = install([*EXTRAS, "local"])
    if options.lint:
        run(python, "-m", "ruff", "check")
        run(python, "-m", "ruff", "format", "--check")
        run(python, "-m", "mypy")
        run(python.with_name("lint-imports"))
    put_on_path(python)
    install_node_packages()
    if version := options.python:
        other = from_conda_forge(python, f"python={version}", f"python-{version}", "python")
        python = install(EXTRAS, TOOLS / f"venv-{version}", other)
        for_pytest.append("--ignore=tests/embedded")
    run(python, "-m", "pytest", "-q", "-n", "2", "--dist", "loadfile", *for_pytest)


if __name__ == "__main__":
    main()
