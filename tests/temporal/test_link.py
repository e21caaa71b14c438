"""The stream between a run and a worker, over a carrier that repeats packets."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from sparring.llm.budget import Budget
from sparring.runs.temporal import link as links
from sparring.runs.temporal.link import Link
from sparring.runs.temporal.messages import Crash
from sparring.runs.temporal.permits import Asker, Granter, RemoteBudget


def joined(repeats=1):
    ends = []

    def to(end):
        async def deliver(number, packet):
            assert len(packet) <= links.PACKET_BYTES
            for _ in range(repeats):
                await asyncio.sleep(0)
                ends[end].hear(number, packet)
            return True

        return deliver

    ends += Link(to(1), beats=False), Link(to(0), beats=False)
    return ends


@given(st.lists(st.text(max_size=30)), st.integers(1, 40), st.integers(1, 3))
def test_messages_arrive_whole_in_order_and_once(texts, packet_bytes, repeats):
    async def carried():
        near, far = joined(repeats)
        for text in texts:
            near.send(Crash(text))
        await near.hang_up()
        return [message.error async for message in far]

    usual, links.PACKET_BYTES = links.PACKET_BYTES, packet_bytes
    try:
        assert asyncio.run(carried()) == texts
    finally:
        links.PACKET_BYTES = usual


async def test_an_outage_does_not_count_as_a_peers_silence():
    link, _ = joined()
    link.age(9)
    link.excuse()
    link.age(19)
    assert not link.ended
    link.age(1)
    assert link.ended


async def test_a_call_that_is_abandoned_or_whose_worker_dies_frees_the_budget():
    run, worker = joined()
    budget = Budget(1)  # with no price seen yet, it lets one call through at a time
    asker, granter = Asker(worker), Granter(run, budget, asyncio.Lock())
    remote = RemoteBudget(1, worker, asker)

    async def relay(link, hear):
        async for message in link:
            hear(message)

    relays = asyncio.gather(relay(run, granter.hear), relay(worker, asker.hear))
    async with asyncio.timeout(10):
        abandoned = asyncio.create_task(remote.__aenter__())
        await asyncio.sleep(0)
        abandoned.cancel()
        await remote.__aenter__()
        granter.close()
        async with budget:
            assert abandoned.cancelled()
    for link in (run, worker):
        link.end("done")
    await relays
