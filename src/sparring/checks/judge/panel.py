"""Put a trial's judged questions to their judges: one call for each model and window."""

import asyncio
from collections.abc import Callable, Sequence

from sparring.checks.judge.items import Item, Judge
from sparring.checks.windows import nothing_to_read
from sparring.domain.base import Value
from sparring.domain.errors import ModelError, ModelRefusedError
from sparring.domain.finding import Verdict
from sparring.domain.transcript import Transcript


class Ask(Value, frozen=True):
    item: Item
    model: str | None = None
    first: int | None = None
    last: int | None = None


class Panel:
    def __init__(self, judge_for: Callable[[str | None], Judge], reference: str = "") -> None:
        self.refusal: ModelRefusedError | None = None
        """Set when an outage is one that stops the run."""
        self._judge_for, self._reference = judge_for, reference
        self._judges: dict[str | None, Judge] = {}
        self._seen: Transcript | None = None
        self._answered: dict[Ask, Verdict] = {}

    async def answer(self, transcript: Transcript, asks: Sequence[Ask]) -> list[Verdict]:
        """An outage comes back as a verdict with that problem, so other answers are kept."""
        if not asks:
            return []
        if (
            transcript.turns
            and transcript.turns[-1].reply is None
            and not transcript.turns[-1].events
        ):
            transcript = Transcript(transcript.turns[:-1])
        if transcript != self._seen:
            self._seen, self._answered = transcript, {}
        calls: dict[tuple[str | None, int, int], list[Ask]] = {}
        turns = len(transcript.turns)
        for ask in dict.fromkeys(asks):
            if ask not in self._answered:
                window = (ask.first or 1, min(ask.last or turns, turns))
                calls.setdefault((ask.model, *window), []).append(ask)
        if len(calls) == 1:
            await self._call(transcript, *calls.values())
        elif calls:
            await asyncio.gather(*(self._call(transcript, batch) for batch in calls.values()))
        return [self._answered[ask] for ask in asks]

    async def _call(self, transcript: Transcript, batch: list[Ask]) -> None:
        lead = batch[0]
        window = transcript.window(lead.first, lead.last)
        try:
            if empty := nothing_to_read(window, lead.first):
                verdicts = [empty] * len(batch)
            else:
                if lead.model not in self._judges:
                    self._judges[lead.model] = self._judge_for(lead.model)
                items = [ask.item for ask in batch]
                verdicts = await self._judges[lead.model].answer(window, items, self._reference)
        except ModelError as error:
            if isinstance(error, ModelRefusedError):
                self.refusal = error
            outage = Verdict(answer="could not tell", why=str(error), problem="outage")
            verdicts = [outage] * len(batch)
        self._answered.update(zip(batch, verdicts, strict=True))
