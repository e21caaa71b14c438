"""Reference data that lies beside the checkout, where there is any."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def shared(relative):
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"the reference data ../shared/{relative} is absent", allow_module_level=True)
    return path
