import pytest

from tests.otlp.spans import open_station


@pytest.fixture
async def station():
    async with open_station() as opened:
        yield opened
