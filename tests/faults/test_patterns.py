"""A pattern's time is its own."""

import asyncio
import hashlib
import threading

import pytest

from sparring.domain.errors import BrokenQuestionError
from sparring.support.patterns import Match, search, search_now


async def test_a_slow_pattern_holds_up_no_other():
    slow = [asyncio.create_task(search("^(b+)+$", "", ["b" * (50 + n) + "!"])) for n in range(30)]
    await asyncio.sleep(0)
    assert await search("refund", "i", ["a Refund"]) == Match(0, 2, 8)
    assert await search("refund", "i", ["." * 99_999 + "refund"]) == Match(0, 99_999, 100_005)
    assert not any(task.done() for task in slow)
    for error in await asyncio.gather(*slow, return_exceptions=True):
        assert isinstance(error, BrokenQuestionError)
        assert "limit of 2 s" in str(error)


def test_other_threads_do_not_use_up_a_patterns_time():
    from time import thread_time

    pattern, texts, done = "^(a+)+$|!", ["a" * 22 + "!"], threading.Event()
    began = thread_time()
    found = search_now(pattern, "", texts, seconds=60)
    needed = thread_time() - began

    def keep_busy():
        while not done.is_set():
            hashlib.pbkdf2_hmac("sha256", b"a", b"b", 50_000)

    threads = [threading.Thread(target=keep_busy) for _ in range(6)]
    for thread in threads:
        thread.start()
    try:
        assert search_now(pattern, "", texts, seconds=4 * needed) == found
    finally:
        done.set()
        for thread in threads:
            thread.join()


@pytest.mark.parametrize("before", ["", "é", "👟👟", "a👟\ud83d", "." * 60_000 + "👟"], ids=len)
async def test_a_match_is_placed_in_characters(before):
    start = len(before)
    assert await search("x👟y", "", ["no", f"{before}x👟y👟"]) == Match(1, start, start + 3)
