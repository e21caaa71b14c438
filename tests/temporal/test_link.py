"""The stream between a run and a worker, over a carrier that loses answers."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from sparring.llm.budget import Budget
from sparring.runs.temporal import link as links
from sparring.runs.temporal.link import Link
from sparring.runs.temporal.messages import Crash
from sparring.runs.temporal.permits import Asker, Granter, RemoteBudget
from sparring.support.secrets import Secrets


def joined(repeats=1):
    ends = []

    def to(end):
        async def deliver(packet):
            assert len(packet.data) <= links.PACKET_BYTES
            for _ in range(repeats):  # all answers but the last are lost
                answer = await ends[end].answer(packet)
            return answer

        return deliver

    ends += Link(to(1), beats=False), Link(to(0), beats=False)
    return ends


@given(
    st.lists(st.text(max_size=30), min_size=1, max_size=6), st.integers(5, 80), st.integers(1, 3)
)
def test_messages_arrive_whole_in_order_and_once(texts, packet_bytes, repeats):
    async def carried():
        near, far = joined(repeats)

        async def echo():
            async for message in far:
                far.send(message)

        echoing, echoes = asyncio.create_task(echo()), aiter(near)
        async with asyncio.timeout(30):
            for text in texts:
                near.send(Crash(text))
                await asyncio.sleep(0)
            heard = [(await anext(echoes)).error for _ in texts]
            await near.hang_up()
            await echoing
        return heard + [message async for message in echoes]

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
    remote = RemoteBudget(1, worker, asker, Secrets())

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
