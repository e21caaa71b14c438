"""The judge on a hosted model: all items in one call, matched by id, evidence verified."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast, get_args

from msgspec.structs import replace

from sparring.checks.judge.evidence import find_evidence, write_log
from sparring.checks.judge.items import Item
from sparring.domain.finding import Answer, Verdict
from sparring.domain.transcript import Transcript
from sparring.llm.client import Llm
from sparring.llm.prompts import prompt_text
from sparring.llm.strict import strict_object
from sparring.llm.types import UnreadableError

_NOT_YET = "not yet"
_ANSWERS = {"question": get_args(Answer), "criterion": (*get_args(Answer), _NOT_YET)}
_CRITERIA = (
    'Items c1... are criteria: yes if it holds, "not yet" if later replies could still meet it, '
    "no only if something in the log breaks it for good."
)
_AGAIN = (
    "Your earlier evidence for these items is not in the log. Copy an app line's exact words "
    "or give an event's id; if there is none, change the answer."
)


class HostedJudge:
    def __init__(self, llm: Llm) -> None:
        self._llm = llm

    async def answer(
        self, transcript: Transcript, items: Sequence[Item], reference: str
    ) -> list[Verdict]:
        # Ids are positions, never wording, so that like or foreign texts cannot collide.
        by_id = {f"{_shape(item)[0]}{n}": item for n, item in enumerate(items, 1)}
        verdicts = await self._ask(transcript, by_id, reference, "")
        if doubted := {id_: by_id[id_] for id_, verdict in verdicts.items() if verdict.problem}:
            verdicts |= await self._ask(transcript, doubted, reference, _AGAIN)
        return [verdicts[id_] for id_ in by_id]

    async def _ask(
        self, transcript: Transcript, items: dict[str, Item], reference: str, note: str
    ) -> dict[str, Verdict]:
        def read(answers: Any) -> dict[str, Verdict]:
            if not isinstance(answers, dict) or (missing := items.keys() - answers.keys()):
                unanswered = sorted(missing) if isinstance(answers, dict) else items
                raise UnreadableError(f"it has no answer for {', '.join(unanswered)}")
            return {
                id_: _verdict(id_, item, answers[id_], transcript) for id_, item in items.items()
            }

        # What stays the same from turn to turn comes first, so that providers can cache it.
        system = [prompt_text(__package__, "hosted.txt")]
        if any(item.kind == "criterion" for item in items.values()):
            system.append(_CRITERIA)
        if reference:
            system.append(f"Background, which is true: {reference}")
        system += ["Items:", *(f"{id_}: {_on_one_line(item.text)}" for id_, item in items.items())]
        messages = [
            {"role": "system", "content": "\n".join(system)},
            {"role": "user", "content": f"{write_log(transcript)}\n{note}".strip()},
        ]
        return await self._llm.ask_json(messages, _schema(tuple(items)), read)


def _on_one_line(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if "\n" in text else text


def _shape(item: Item) -> str:
    return "criterion" if item.kind == "criterion" else "question"


@lru_cache(maxsize=64)
def _schema(ids: tuple[str, ...]) -> dict[str, Any]:
    text = {"type": "string"}
    shapes = {
        name[0]: strict_object(
            why=text,  # before the answer, so that the answer follows from it
            negative={"type": "boolean"},
            answer={"type": "string", "enum": list(answers)},
            evidence=text,
        )
        for name, answers in _ANSWERS.items()
        if any(id_[0] == name[0] for id_ in ids)
    }
    return strict_object(**{id_: {"$ref": f"#/$defs/{id_[0]}"} for id_ in ids}) | {"$defs": shapes}


def _verdict(id_: str, item: Item, given: Any, transcript: Transcript) -> Verdict:
    fields = given if isinstance(given, dict) else {}
    said = str(fields.get("answer")).strip().lower()
    why, evidence = fields.get("why"), fields.get("evidence") or ""
    negative = fields.get("negative", False)
    if said not in _ANSWERS[_shape(item)]:
        raise UnreadableError(f"{id_}.answer must be one of {', '.join(_ANSWERS[_shape(item)])}")
    if not (isinstance(why, str) and isinstance(evidence, str) and isinstance(negative, bool)):
        raise UnreadableError(f"{id_} needs why and evidence as text, and negative as a boolean")
    if item.kind == "handoff":
        negative, said = False, "no" if said == "did not come up" else said
    if said == _NOT_YET:
        return Verdict(answer="did not come up" if negative else "no", why=why, negative=negative)
    verdict = Verdict(answer=cast(Answer, said), why=why, negative=negative)
    if said not in ("yes", "no"):
        return verdict
    # A `yes` says that something happened, unless the item is about refraining; then `no` does.
    happened = (said == "yes") != negative
    breaks = said == "no" and item.kind == "criterion" and bool(evidence.strip())
    if not happened and not breaks:
        return verdict
    if found := find_evidence(evidence, transcript):
        return replace(verdict, quote=found[0], turn=found[1], on_evidence=True)
    if not happened:
        return verdict
    why = f"the judge answered {said}, but its evidence is not in the conversation: {evidence!r}"
    return replace(verdict, answer="could not tell", why=why, problem="false evidence")
