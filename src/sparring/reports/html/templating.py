"""The Jinja environment that the report and the web app share."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from sparring.domain import wording
from sparring.domain.sentences import as_json
from sparring.reports import comparison, phrases
from sparring.reports.html.conversation import exchanges, place, quote_place, standing

STATIC = Path(__file__).with_name("static")
STYLESHEET = STATIC / "sparring.css"

_LOOKS = {
    ("good", "✓"): ("passed", "held", "completed"),
    ("bad", "✕"): ("failed",),
    ("good", "↑"): ("better",),
    ("bad", "↓"): ("worse",),
    ("warn", "!"): ("error",),
    ("warn", "?"): ("inconclusive", "could not tell", "not comparable"),
    ("info", "…"): ("running",),
}
_LOOK_OF = {state: look for look, states in _LOOKS.items() for state in states}


def environment(*loaders: BaseLoader) -> Environment:
    """An environment that escapes everything, and finds `loaders`' templates before its own.

    Its macros: `badge`, `interval`, `tile`, `notices`, `messages` and `table` in parts.html;
    `conversation`, `finding`, `trial` and `trial_row` in trial.html; `overview`, `heading`,
    `figures`, `cause_heading` and `spending` in simulation.html; `comparison` in comparison.html.
    """
    jinja = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("sparring.reports.html")]),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters.update(
        along=lambda share: f"{share:.1%}",
        digest=_digest,
        json=as_json,
        prose=_prose,
        dollars=wording.dollars,
        percent=wording.percent,
        p_value=comparison.p_value,
        about=phrases.about,
        latency_detail=phrases.latency_detail,
        milliseconds=wording.milliseconds,
        simulation_tally=phrases.simulation_tally,
        sentence=phrases.sentence,
        span=wording.span,
        tally=wording.describe_totals,
        needed=wording.needed,
        traffic=phrases.traffic,
    )
    jinja.globals.update(
        look=lambda state: _LOOK_OF.get(state, ("neutral", "–")),
        count=wording.count,
        ENDINGS=wording.ENDINGS,
        exchanges=exchanges,
        place=place,
        quote_place=quote_place,
        standing=standing,
        advice=comparison.advice,
        conclusion=comparison.conclusion,
        side_by_side=comparison.side_by_side,
        question_rows=phrases.question_rows,
        remarks=wording.remarks,
        spending_rows=phrases.spending_rows,
        tags=phrases.tags,
        telling_ks=phrases.telling_ks,
        QUESTION_HEADINGS=phrases.QUESTION_HEADINGS,
        SPENDING_HEADINGS=phrases.SPENDING_HEADINGS,
    )
    return jinja


def _visible(value: object) -> object:
    return (
        wording.printable(value)
        if isinstance(value, str) and not isinstance(value, Markup)
        else value
    )


def _prose(message: str) -> Markup:
    """One of Sparring's own messages, with what it puts in backticks set as code."""
    escaped = str(escape(wording.printable(message)))
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escaped))


def _digest(source: str) -> str:
    """What a content security policy calls this inline script or stylesheet."""
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
