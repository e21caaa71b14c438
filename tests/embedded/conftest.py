import asyncio

import pytest

from sparring.llm.local.provider import LocalProvider
from tests.embedded.parts import SMALL


@pytest.fixture(scope="session")
def small():
    """A real model that is enough to test plumbing."""
    pytest.importorskip("torch", reason="needs the `local` extra")
    return asyncio.run(LocalProvider(SMALL).load())
