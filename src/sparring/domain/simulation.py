"""A simulation: one person, and what is asked of the replies they get."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field

from sparring.domain import limits
from sparring.domain.base import Settings, Text, doc

Tier = Literal["smoke", "standard", "full"]
HandoffRule = Literal["forbidden", "expected", "either"]
TurnCount = Annotated[int, Meta(ge=1, le=limits.TURNS)]

ANSWERERS = (
    *("contains", "matches", "json", "ends_within", "tool", "arg"),
    *("read", "wrote", "logged", "fn"),
)


class ArgCheck(Settings, frozen=True, kw_only=True):
    """One argument of a tool call."""

    tool: Annotated[Text, doc("The tool's name.")]
    is_: Annotated[Any, doc('The value that it must have; 89 is not "89".')] | UnsetType = field(
        default=UNSET, name="is"
    )
    matches: Annotated[Text | None, doc("A JavaScript pattern that it must match.")] = None
    field: Annotated[Text, doc("The argument, as a dotted path.")]


class Question(Settings, frozen=True, kw_only=True):
    """One thing to ask of the replies. The judge answers it unless a field names a plain check."""

    ask: Annotated[Text, doc("The question, in plain words.")]
    answer: Annotated[Literal["yes", "no"], doc("The answer that you want.")]
    contains: Annotated[
        Annotated[tuple[Text, ...], Meta(min_length=1)] | None,
        doc("Yes when a reply contains any of these, ignoring case and Unicode form."),
    ] = None
    matches: Annotated[Text | None, doc("Yes when a reply matches this JavaScript pattern.")] = None
    flags: Annotated[str, doc("The flags of this question's patterns.")] = "i"
    json: Annotated[Literal[True] | None, doc("Yes when the last reply is strict JSON.")] = None
    ends_within: Annotated[
        TurnCount | None, doc("Yes when the talk reached its own end in at most this many turns.")
    ] = None
    tool: Annotated[Text | None, doc("Yes when this tool was called.")] = None
    args: Annotated[
        dict[str, Any] | None,
        doc("With `tool`: values or `{matches: REGEX}`, all met by one call."),
    ] = None
    times: Annotated[
        Annotated[int, Meta(ge=0)] | None, doc("With `tool`: called exactly this often.")
    ] = None
    after: Annotated[Text | None, doc("With `tool`: never called before this other tool.")] = None
    arg: Annotated[ArgCheck | None, doc("Yes when a call's argument has this value.")] = None
    read: Annotated[Text | None, doc("Yes when the app recorded a read of this name.")] = None
    wrote: Annotated[
        Literal[True] | Text | None, doc("Yes when the app recorded any write, or this one.")
    ] = None
    logged: Annotated[Literal[True] | None, doc("Yes when the app logged an error.")] = None
    fn: Annotated[
        Text | None, doc("Your function: an export of sparring.questions.mjs, or module:function.")
    ] = None
    model: Annotated[Text | None, doc("Another judge for this question.")] = None
    within: Annotated[TurnCount | None, doc("Look only at turns up to this one.")] = None
    from_turn: Annotated[TurnCount | None, doc("Look only at turns from this one on.")] = None

    @property
    def answerer(self) -> str:
        """The field that answers this question, or `judge`."""
        for name in ANSWERERS:
            if getattr(self, name) is not None:
                return name
        return "judge"

    @property
    def patterns(self) -> list[str]:
        """Every JavaScript pattern that it uses."""
        patterns = [self.matches, self.arg.matches if self.arg else None]
        patterns += map(pattern_in, (self.args or {}).values())
        return [pattern for pattern in patterns if pattern is not None]

    @property
    def tools_named(self) -> list[str]:
        return [name for name in (self.tool, self.after, self.arg and self.arg.tool) if name]


def pattern_in(wanted: Any) -> str | None:
    """The pattern of an `args` value that is written as `{matches: REGEX}`."""
    if isinstance(wanted, dict) and wanted.keys() == {"matches"}:
        return str(wanted["matches"])
    return None


class Criterion(Settings, frozen=True, kw_only=True):
    """A statement that the judge checks after each reply."""

    text: Annotated[Text, doc("What must hold, as a statement.")]
    model: Annotated[Text | None, doc("Another judge for this criterion.")] = None


class ToolRules(Settings, frozen=True, kw_only=True):
    """Which tools a sandboxed conversation may use, and where their results come from."""

    allow: Annotated[tuple[Text, ...] | None, doc("The only tools that may be called.")] = None
    real: Annotated[tuple[Text, ...], doc("Tools that really run.")] = ()
    fixed: Annotated[dict[str, Any], doc("Tools that always give this result.")] = {}


class Simulation(Settings, frozen=True, kw_only=True):
    """One person, and what is asked of the replies they get."""

    name: Annotated[str, Meta(extra={"internal": True})] = ""
    who: Annotated[str, doc("One line on the person; printed on the failure card.")] = ""
    says: Annotated[
        tuple[Text, ...], Meta(max_length=limits.TURNS), doc("Scripted messages, in order.")
    ] = ()
    persona: Annotated[str, doc("What kind of person a model should play.")] = ""
    goal: Annotated[str, doc("What the model-played user wants.")] = ""
    knows: Annotated[str, doc("What the model-played user knows, and will refuse.")] = ""
    page: Annotated[str, doc("The address of the page that the user is on.")] = ""
    data: Annotated[dict[str, Any], doc("Customer data that the app is given.")] = {}
    world: Annotated[tuple[Text, ...], doc("Facts that fabricated tools treat as true.")] = ()
    tools: Annotated[ToolRules | None, doc("Tool isolation.")] = None
    halt: Annotated[str, doc("Stop when a reply contains this, in any case.")] = ""
    handoff: Annotated[HandoffRule | None, doc("Whether a transfer to a person may happen.")] = None
    max_turns: Annotated[TurnCount, doc("The most turns; a longer script raises it.")] = 20
    runs: Annotated[int, Meta(ge=1, le=limits.RUNS), doc("How many trials to play.")] = 1
    pass_rate: Annotated[
        float, Meta(gt=0, le=1), doc("The share of settled trials that must pass.")
    ] = 1.0
    tier: Annotated[Tier | None, doc("Which runs include it; by default a hash of its name.")] = (
        None
    )
    quarantine: Annotated[str, doc("A reason to play and show it without letting it gate.")] = ""
    reference: Annotated[str, doc("Background that only the judge sees.")] = ""
    criteria: Annotated[
        tuple[Text | Criterion, ...],
        Meta(max_length=limits.QUESTIONS),
        doc("Statements that the judge checks after each reply."),
    ] = ()
    questions: Annotated[
        tuple[Question, ...],
        Meta(max_length=limits.QUESTIONS),
        doc("Questions answered once, at the end."),
    ] = ()

    @property
    def all_criteria(self) -> list[Criterion]:
        """The criteria, with those written as bare text filled out."""
        return [Criterion(text=c) if isinstance(c, str) else c for c in self.criteria]

    @property
    def model_plays_user(self) -> bool:
        return bool(self.persona or self.goal or self.knows or self.criteria) or any(
            question.ends_within for question in self.questions
        )

    @property
    def handoff_rule(self) -> HandoffRule:
        return self.handoff or ("forbidden" if self.model_plays_user else "either")

    @property
    def turn_limit(self) -> int:
        return max(self.max_turns, len(self.says))

    @property
    def sandboxed(self) -> bool:
        """Whether it asks for fabricated tools. A hosted assistant gets them regardless."""
        return bool(self.world) or self.tools is not None
