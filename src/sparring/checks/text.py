"""Answerers that read the replies' words: `contains`, `matches` and `json`."""

import asyncio
import json

from sparring.domain.finding import Verdict
from sparring.domain.sentences import sentence_at, sentence_with
from sparring.domain.simulation import Question
from sparring.domain.transcript import Transcript
from sparring.support.patterns import search

_BLOCKS_FROM = 200_000  # characters; folding more would hold up the other trials


async def contains(question: Question, transcript: Transcript) -> Verdict:
    texts = question.contains or ()
    for turn in transcript.turns:
        reply = turn.reply or ""
        for text in texts:
            if len(reply) > _BLOCKS_FROM:
                quote = await asyncio.to_thread(sentence_with, reply, text)
            else:
                quote = sentence_with(reply, text)
            if quote is not None:
                return Verdict.found(f'a reply contains "{text}"', quote, turn.number)
    listed = " or ".join(f'"{text}"' for text in texts)
    return Verdict(answer="no", why=f"no reply contains {listed}")


async def matches(question: Question, transcript: Transcript) -> Verdict:
    return await reply_matches(question.matches or "", question.flags, transcript)


async def reply_matches(pattern: str, flags: str, transcript: Transcript) -> Verdict:
    replies = [(turn.number, turn.reply) for turn in transcript.turns if turn.reply is not None]
    found = await search(pattern, flags, [reply for _, reply in replies])
    if found is None:
        return Verdict(answer="no", why=f"no reply matches /{pattern}/{flags}")
    number, reply = replies[found.at]
    quote = sentence_at(reply, found.start, found.end)
    return Verdict.found(f"a reply matches /{pattern}/{flags}", quote, number)


async def is_json(question: Question, transcript: Transcript) -> Verdict:
    replies = [turn.reply for turn in transcript.turns if turn.reply is not None]
    try:
        json.loads(replies[-1] if replies else "", parse_constant=_refuse, parse_int=str)
    except ValueError as error:
        return Verdict(answer="no", why=f"the last reply is not JSON: {error}")
    except RecursionError:
        return Verdict(answer="could not tell", why="the last reply is nested too deeply to read")
    return Verdict(answer="yes", why="the last reply parses as JSON")


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")
