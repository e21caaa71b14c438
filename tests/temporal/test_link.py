"""The stream between a run and a worker, over a carrier that loses answers."""

import asyncio
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.llm.budget import Budget
from sparring.runs.temporal.link import Link
from sparring.runs.temporal.messages import Crash
from sparring.runs.temporal.permits import Asker, Granter, RemoteBudget
from sparring.runs.temporal.stream import PACKET_BYTES, Packet, Stream
from sparring.support.secrets import Secrets


def joined(repeats=1):
    ends = []

    def to(end):
        async def deliver(packet):
            for _ in range(repeats):  # all answers but the last are lost
                answer = await ends[end].answer(packet)
            return answer

        return deliver

    ends += Link(to(1), beats=False), Link(to(0), beats=False)
    return ends


@given(
    st.lists(st.binary(max_size=30).filter(lambda line: b"\n" not in line), max_size=6),
    st.integers(1, 80),
    st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=40),
)
def test_lines_arrive_whole_in_order_and_once(lines, packet_bytes, mishaps):
    ends, made, arrived = (Stream(packet_bytes), Stream(packet_bytes)), ([], []), ([], [])

    def carry(sender, age):
        """An earlier packet arrives, perhaps again, in place of the newest."""
        made[sender].append(ends[sender].packet())
        packet = made[sender][-age - 1 :][0]
        assert len(packet.data) <= packet_bytes
        arrived[sender].extend(ends[not sender].take(packet))

    for end, line in product(ends, lines):
        end.write(line)
    for sender, age in mishaps:
        carry(sender, age)
    while any(end.confirmed < end.written for end in ends):
        carry(0, 0)
        carry(1, 0)
    assert arrived == (lines, lines)


@pytest.mark.parametrize("repeats", [1, 3])
async def test_messages_of_any_size_cross_both_ways_before_a_goodbye(repeats):
    near, far = joined(repeats)
    sent = [Crash("two\nlines"), Crash("👟" * PACKET_BYTES), Crash("")]

    async def echo():
        async for message in far:
            far.send(message)

    echoing, echoes = asyncio.create_task(echo()), aiter(near)
    for message in sent:
        near.send(message)
    assert [await anext(echoes) for _ in sent] == sent
    await near.hang_up()
    await echoing
    assert (far.ended, [message async for message in echoes]) == ("stopped", [])


async def test_a_message_from_another_version_is_a_refusal():
    link, _ = joined()
    await link.answer(Packet(0, b'{"type": "Novelty"}\n', 0))
    assert "install one version of Sparring" in (await anext(aiter(link))).problems[0]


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
    async with asyncio.timeout(60):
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
