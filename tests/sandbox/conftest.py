from functools import partial

import pytest

from sparring.llm.pool import ModelPool
from sparring.support.http import new_session
from tests.sandbox.parts import sandbox_on, scripted_model


@pytest.fixture
async def http():
    async with new_session() as session:
        yield session


@pytest.fixture
def pool(http):
    return ModelPool(http)


@pytest.fixture
async def backend():
    """The model that fabricates results."""
    async with scripted_model("backend") as model:
        yield model


@pytest.fixture
async def agent():
    """The hosted assistant's model."""
    async with scripted_model("agent") as model:
        yield model


@pytest.fixture
def new_gate(pool, backend):
    return partial(sandbox_on, pool, backend)
