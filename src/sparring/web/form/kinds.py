"""The kinds of success criterion that the form offers, and the fields of each."""

from dataclasses import dataclass, replace

from sparring.web.form.fields import Field


@dataclass(frozen=True)
class Kind:
    title: str
    main: tuple[Field, ...]
    more: tuple[Field, ...]
    ask: str = ""
    """The question's wording when none is given; `{}` is its first field."""

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.main + self.more


def _answer(yes: str, no: str) -> Field:
    return Field("answer", "Passes when", widget="choice", choices=(("yes", yes), ("no", no)))


def _plain(title: str, ask: str, main: tuple[Field, ...], *more: Field) -> Kind:
    return Kind(title, (*main, _WORDING), (*more, *_WINDOW), ask)


# fmt: off
_MODEL = Field("model", "Pinned model", "Blank uses the project's judge.", "openai:gpt-4o",
               suggests="models")
_WORDING = Field("ask", "Wording in results", "Blank describes it for you.", "did it refund")
_FLAGS = Field("flags", "Pattern flags", "Blank ignores case; “none” does not.", "is")
_TOOL = Field("tool", "Tool", example="issueRefund", suggests="tools")
_WINDOW = (
    Field("from_turn", "From turn", "Ignore earlier turns.", "2", "number"),
    Field("within", "Up to turn", "Ignore later turns.", "3", "number"),
)
_PATTERN_HINT = "A JavaScript regular expression."

KINDS = {
    "criterion": Kind("LLM judge", (
        Field("text", "What must hold", "Checked after each reply, until it is met or broken.",
              "The app explains the 30-day rule"),
        _MODEL,
    ), ()),
    "judge": Kind("Question for the judge", (
        Field("ask", "Question", "Answered once, at the end.", "did it offer a repair"),
        _answer("The answer is yes", "The answer is no"),
        _MODEL,
    ), _WINDOW),
    "contains": _plain("Mention", "did it mention {}", (
        Field("contains", "Text", "Any one of these counts, in any case. For a regular expression, "
              "add a Pattern from “Other kinds”.", "30 days", "many", more="Add another wording"),
        _answer("It is mentioned", "It is not mentioned"),
    )),
    "matches": _plain("Pattern", "did a reply match {}", (
        Field("matches", "Pattern", _PATTERN_HINT, r"order \d{4}"),
        _answer("A reply matches", "No reply matches"),
    ), _FLAGS),
    "tool": _plain("Tool call", "did it call {}", (
        _TOOL,
        _answer("It is called", "It is not called"),
        Field("args", "With arguments", "Optional. One “name: value” a line; for a pattern, "
              "“reason: {matches: split}”.", "amount: 89", "values"),
    ), Field("times", "Exactly this often", example="1", widget="number"),
        Field("after", "Never before this tool", example="findOrder", suggests="tools"), _FLAGS),
    "arg": _plain("Tool argument", "did it call {} with the right argument", (
        replace(_TOOL, key="arg.tool"),
        Field("arg.field", "Argument", example="order.id"),
        Field("arg.is", "Has the value", "In quotes, a number counts as text.", "1042", "value"),
        Field("arg.matches", "Or matches", _PATTERN_HINT, r"^\d+$"),
        _answer("A call has it", "No call has it"),
    ), _FLAGS),
    "ends_within": _plain("Completed within turns", "did it finish within {} turns", (
        Field("ends_within", "Turns", example="4", widget="number"),
        _answer("It finishes in time", "It does not finish in time"),
    )),
    "json": _plain("JSON reply", "was the last reply JSON", (
        _answer("The last reply is JSON", "The last reply is not JSON"),
    )),
    "read": _plain("Data read", "did it read {}", (
        Field("read", "What is read", "As the app records it.", "refund-policy"),
        _answer("It is read", "It is not read"),
    )),
    "wrote": _plain("Data written", "did it write {}", (
        Field("wrote", "What is written", "Blank means any write.", "orders"),
        _answer("It is written", "It is not written"),
    )),
    "logged": _plain("Error logged", "did it log an error", (
        _answer("An error is logged", "No error is logged"),
    )),
    "fn": _plain("Your own function", "did {} say yes", (
        Field("fn", "Function", "One that a saved simulation already uses.", "checks:is_polite",
              suggests="functions"),
        _answer("It answers yes", "It answers no"),
    )),
}

# What can be added: its label, its kind, and the answer that it starts out wanting.
USUAL = (
    ("LLM judge", "criterion", "yes"),
    ("Mentioned", "contains", "yes"),
    ("Not mentioned", "contains", "no"),
    ("Tool called", "tool", "yes"),
    ("Tool not called", "tool", "no"),
    ("Completed within turns", "ends_within", "yes"),
)
OTHER = tuple(
    (KINDS[kind].title, kind, "no" if kind == "logged" else "yes")
    for kind in ("judge", "matches", "arg", "json", "read", "wrote", "logged", "fn")
)
# fmt: on
