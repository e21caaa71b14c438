"""Show a transcript to a judge, and take the evidence that it cites from the transcript itself."""

import re

from sparring.domain.sentences import as_json, describe_event, fold, sentence_at, sentence_with
from sparring.domain.transcript import Transcript

_EVENT_ID = re.compile(r"\W*E(\d{1,6})\b")
_WORD = re.compile(r"\w+")
_LINE_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}


def write_log(transcript: Transcript) -> str:
    """One line for each message or event. Texts are JSON strings, so none can forge a line."""
    lines = ["Log:"]
    events = 0
    for turn in transcript.turns:
        if turn.user:
            lines.append(f"user: {as_json(turn.user)}")
        for event in turn.events:
            events += 1
            parts = (event.name, event.args, event.result, event.error)
            name, args, result, error = (None if p is None else as_json(p) for p in parts)
            outcome = f" failed: {error}" if error else f" -> {result}" if result else ""
            lines.append(f"E{events} {event.kind} {name} {args or ''}{outcome}")
        if turn.reply:
            lines.append(f"app: {as_json(turn.reply)}")
    watched = all(turn.coverage.sees("tool") for turn in transcript.turns)
    lines.append("End of log." if watched else "End of log. Tool calls may be missing from it.")
    log = "\n".join(lines)
    return log if log.isascii() else log.translate(_LINE_BREAKS)


def find_evidence(cited: str, transcript: Transcript) -> tuple[str, int] | None:
    """The app's sentence or the event that `cited` points at, and its turn."""
    cited = cited.strip().removeprefix("app:").strip(" \"'“”")
    events = transcript.events
    if (label := _EVENT_ID.match(cited)) and 0 < int(label[1]) <= len(events):
        event = events[int(label[1]) - 1]
        return describe_event(event), event.turn
    words = _WORD.findall(cited.replace("\\n", " "))
    replies = [(turn.number, turn.reply) for turn in transcript.turns if turn.reply]
    for number, reply in replies:
        long_enough = len(cited) > 3 or not cited.isascii() or fold(reply.strip()) == fold(cited)
        if long_enough and (quote := sentence_with(reply, cited)):
            return quote, number
    if len("".join(words)) < 2:
        return None
    # Models straighten quotes and drop emphasis, so the same words in order are the same text.
    loose = re.compile(r"(?<!\w)" + r"\W+".join(map(re.escape, words)) + r"(?!\w)", re.IGNORECASE)
    for number, reply in replies:
        if found := loose.search(reply):
            return sentence_at(reply, *found.span()), number
    for event in events:
        if loose.match(describe_event(event)):
            return describe_event(event), event.turn
    return None
