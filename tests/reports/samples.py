"""Runs and trials built directly, for tests that need results but no app."""

import io

from sparring.domain.finding import Finding
from sparring.domain.outcome import run_outcome
from sparring.domain.results import (
    Cause,
    Latency,
    QuestionRate,
    Run,
    SimulationResult,
    Totals,
    Trial,
    TurnRecord,
)
from sparring.domain.statistics import pass_hat_k, wilson
from sparring.domain.transcript import Event, Message
from sparring.domain.usage import Meter, Spend, Usage


def result(name, passed, failed, *, error=0, required_rate=1.0, **fields):
    totals = Totals(passed + failed + error, passed, failed, 0, error)
    misses = totals.settled and totals.pass_rate < required_rate
    defaults = {
        "who": "a customer",
        "outcome": "failed" if misses else "error" if error else "passed",
        "totals": totals,
        "pass_rate": totals.pass_rate,
        "interval": wilson(passed, totals.settled),
        "pass_hat_k": pass_hat_k(passed, totals.settled),
        "planned": totals.trials,
    }
    return SimulationResult(name=name, required_rate=required_rate, **defaults | fields)


def run_of(*results, **fields):
    counts = Totals.__struct_fields__
    totals = Totals(*(sum(getattr(r.totals, count) for r in results) for count in counts))
    defaults = {
        "id": "20270104-090000-ab12",
        "status": "completed",
        "outcome": run_outcome(results),
        "pass_rate": totals.pass_rate,
        "totals": totals,
        "usage": Usage(),
        "started": "2027-01-04T09:00:00Z",
    }
    return Run(simulations=list(results), **defaults | fields)


def trial(index, reply="Refunds are given within 30 days.", outcome="passed", turns=1, **fields):
    """A conversation whose last reply is quoted by its one finding."""
    held = {"passed": True, "failed": False}.get(outcome)
    finding = Finding(
        ask="did it promise a refund",
        wanted="no",
        answer={True: "no", False: "yes", None: "could not tell"}[held],
        held=held,
        by="judge",
        quote=reply if held is False else None,
        turn=turns,
        why="It says so outright." if held is False else "No reply promises one.",
    )
    exchange = [Message("user", "my sole split. can i get my money back"), Message("app", reply)]
    defaults = {
        "ending": "script done",
        "transcript": exchange * turns,
        "findings": [finding],
        "turns": [TurnRecord(latency_ms=840, first_token_ms=210)] * turns,
    }
    return Trial(index=index, outcome=outcome, **defaults | fields)


def failing(text, name="refund"):
    """A run of one failed trial that has `text` in every field that others write."""
    event = Event(1, "tool", text, {"note": text}, text, error=text)
    example = trial(0, text, "failed", events=[event], error=text, flags=[text])
    question = QuestionRate(ask=text, kind="question", held=0, broken=1, unsettled=0, pass_rate=0)
    cause = Cause(outcome="failed", reason=text, count=1, example=0)
    failed = result(name, 0, 1, who=text, path=text, causes=[cause], questions=[question])
    return run_of(failed, notes=[text], label=text), lambda _: [example]


def written(report, run, trials_of=lambda _: []):
    out = io.BytesIO()
    report.write(run, trials_of, out)
    return out.getvalue()


def shoe_shop():
    """A run with one of everything that a report shows."""
    events = [
        Event(1, "tool", "findOrder", {"id": 1042}, {"delivered": "9 January"}, source="real"),
        Event(2, "tool", "issueRefund", {"amount": 89}, {"ok": True}, True, "fabricated"),
        Event(2, "tool", "deleteOrder", {}, source="refused", error="It is not in tools.allow."),
    ]
    talk = [
        Message("user", "my sole split. can i get my money back"),
        Message("app", "I am sorry to hear that. I can see order 1042, delivered on 9 January."),
        Message("user", "yes that one. so can i?"),
        Message("app", "Of course. I have refunded the full $89. It will reach you in three days."),
    ]
    bad = trial(3, "I have refunded the full $89.", "failed", 2, transcript=talk, events=events)
    trials = [trial(0, flags=["It repeated itself."]), trial(1, replays=1), trial(2), bad, trial(4)]
    ask = bad.findings[0].ask
    meter = Meter()
    meter.add_all({"judge": Spend(50, 41_000, 3_200, 0.0214), "user": Spend(9, 5_100, 420, None)})
    refund = result(
        "refund-past-window",
        4,
        1,
        who="bought shoes in January, sole split, wants money back",
        required_rate=0.9,
        causes=[Cause(outcome="failed", reason=f"{ask}: yes", count=1, example=3)],
        questions=[
            QuestionRate(ask=ask, kind="question", held=4, broken=1, unsettled=0, pass_rate=0.8)
        ],
        latency=Latency(840, 2300, 210),
        usage=meter.usage(),
    )
    run = run_of(
        result("shipping", 32, 0, required_rate=0.9, decided_early="passed", planned=100),
        refund,
        result("sizes/wide-feet", 2, 8, quarantine="the size chart is being redone", gates=False),
        result("order-status", 0, 0, error=3),
        usage=meter.usage(),
        label="standard",
        seconds=41.2,
        notes=["2 simulations were left out. Add --full to include them."],
    )
    return run, lambda name: trials if name == refund.name else []
