"""Lets a test end a wait when it chooses, so that nothing depends on the machine's speed."""

import asyncio


def skip_ahead(seconds):
    """Every timer of the running loop that is due within `seconds` fires now."""
    loop = asyncio.get_running_loop()
    earlier = loop.time
    loop.time = lambda: earlier() + seconds


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.002)
