"""One turn's spans: the calls that they show, and whether there may have been more."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from sparring.domain.transcript import Coverage, Event, Observed
from sparring.events.merge import merge
from sparring.events.otlp.conventions import Call, Role, Step

_EVERY_TOOL = Coverage(kinds=("tool",))
# Agent frameworks act on these themselves, with no tool span of that name.
_BUILT_IN = ("final_result", "transfer_to_")
_LATE = "if they are only late, set OTEL_BSP_SCHEDULE_DELAY=200 in the app, or raise otlp.wait"


def observe(steps: dict[str, Step], sent_parent: str, turn: int) -> Observed:
    """`sent_parent` is the span id in the turn's `traceparent`, which nobody exports."""
    steps = {key: _unless_held(step, steps) for key, step in steps.items()}
    ran, asked = _distinct_calls(steps, "tool"), _distinct_calls(steps, "model")
    unrun: Collection[str] = ()
    if any(step.role in ("tool", "agent") for step in steps.values()):
        # Where tools have spans, asking is not calling: a guard may have stopped it.
        surplus = Counter(call.name for call in asked) - Counter(call.name for call in ran)
        unrun = [name for name in surplus if not name.startswith(_BUILT_IN)]
    sources = (ran, [call for call in asked if call.name not in unrun])
    events = merge([Observed(_events(calls, turn), _EVERY_TOOL) for calls in sources]).events
    gap = _missing_spans(steps, sent_parent) or _missing_calls(steps, unrun)
    return Observed(events, Coverage(gap=gap) if gap else _EVERY_TOOL)


def _unless_held(step: Step, steps: dict[str, Step]) -> Step:
    """A call that ran is followed by the model; a held one by nothing, or by its real run."""
    if not step.maybe_held:
        return step
    later = (
        other
        for other in steps.values()
        if other.start > step.end and (other.role == "model" or _same_call(other, step))
    )
    following = min(later, key=lambda other: other.start, default=step)
    return step if following.role == "model" else replace(step, role="agent", calls=())


def _same_call(first: Step, second: Step) -> bool:
    return [(c.name, c.args) for c in first.calls] == [(c.name, c.args) for c in second.calls]


def _events(calls: list[Call], turn: int) -> tuple[Event, ...]:
    return tuple(Event(turn, "tool", c.name, c.args, c.result, error=c.error) for c in calls)


def _missing_spans(steps: dict[str, Step], sent_parent: str) -> str:
    outside = {step.parent for step in steps.values()} - steps.keys()
    above_roots = {sent_parent, "", "0" * 16}
    if outside.isdisjoint(above_roots):
        return (
            "spans came, but not the turn's root span; export the span that continues the "
            f"request's traceparent, and {_LATE}"
        )
    if outside - above_roots:
        return (
            "some spans came without their parent spans; have every service export all its "
            f"spans, and {_LATE}"
        )
    if not any(step.role in ("tool", "model") for step in steps.values()):
        return (
            "the turn's root span came with no model or tool spans under it; instrument the "
            "app's model client or agent, as with OpenAIInstrumentor().instrument(), "
            f"and {_LATE}"
        )
    return ""


def _missing_calls(steps: dict[str, Step], unrun: Collection[str]) -> str:
    if unrun:
        return (
            f"the model asked for {', '.join(unrun)}, but no tool span shows that it ran; unless "
            f"it awaits approval, give each tool a span, and {_LATE}"
        )
    hidden = sum(step.hides_calls for step in steps.values())
    if hidden and not any(step.role == "tool" for step in steps.values()):
        return (
            "the model asked for tools, but no span names them; give each tool a span, or set "
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true in the app"
        )
    return ""


class _Sighting:
    """A call, and the span that showed it first."""

    def __init__(self, step: Step, call: Call) -> None:
        self.step, self.call = step, call

    def agrees_with(self, call: Call) -> bool:
        mine = self.call
        if mine.name != call.name or (mine.id and call.id and mine.id != call.id):
            return False
        return mine.args is None or call.args is None or mine.args == call.args

    def learn(self, echo: Call) -> None:
        mine = self.call
        self.call = replace(
            mine,
            args=echo.args if mine.args is None else mine.args,
            result=echo.result if mine.result is None else mine.result,
        )


def _distinct_calls(steps: dict[str, Step], role: Role) -> list[Call]:
    """In the order that they began, and once each although two instrumentations saw them."""
    above = {s.id: list(_ancestors(s, steps)) for s in steps.values() if s.role == role}
    distinct: list[_Sighting] = []
    by_span: dict[str, list[_Sighting]] = defaultdict(list)
    by_call_id: dict[str | None, _Sighting] = {}
    for step in sorted(map(steps.__getitem__, above), key=lambda s: (s.start, len(above[s.id]))):
        for call in step.calls:
            # An echo lies inside the first span, or runs beside it under the same call id.
            earlier = [seen for span in above[step.id] for seen in by_span[span]]
            if call.id and (beside := by_call_id.get(call.id)) and step.start < beside.step.end:
                earlier.append(beside)
            echoed = (s for s in earlier if s.agrees_with(call) and s not in by_span[step.id])
            if sighting := next(echoed, None):
                sighting.learn(call)
            else:
                distinct.append(sighting := _Sighting(step, call))
            by_span[step.id].append(sighting)
            by_call_id[call.id] = sighting
    return [sighting.call for sighting in distinct]


def _ancestors(step: Step, steps: dict[str, Step]) -> Iterator[str]:
    seen = {step.id}
    while step.parent in steps and step.parent not in seen:
        step = steps[step.parent]
        seen.add(step.id)
        yield step.id
