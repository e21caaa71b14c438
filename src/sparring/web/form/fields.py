"""Every field of the form, in plain words. A field's `key` is its dotted path in the file."""

from dataclasses import dataclass
from typing import Literal

Widget = Literal["line", "text", "many", "names", "values", "value", "number", "percent", "choice"]


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    hint: str = ""
    example: str = ""
    widget: Widget = "line"
    choices: tuple[tuple[str, str], ...] = ()
    suggests: str = ""
    """The list of the project's own names that it offers."""
    more: str = ""
    """For `many`: the words on the button that adds one."""


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    fields: tuple[Field, ...]


# fmt: off
NAME = Field("name", "Name", "Letters, digits and dashes; / makes a folder.", "refunds/split-sole")
CUSTOMER = Section("The customer", "Who writes in, and what they say.", (
    Field("who", "Who is this?", "One line, shown in lists and on failures.",
          "bought shoes in January, sole split, wants money back"),
    Field("says", "Prompt and follow-ups", "Sent word for word, one message a turn.",
          "my sole split. can i get my money back", "many", more="Add a follow-up"),
    Field("persona", "Persona", "With a persona, a goal or a judged criterion, a model plays the "
          "customer after the last message above.", "a first-time customer, short of patience"),
    Field("goal", "Goal", "What they want from the conversation.",
          "get a refund, or failing that a replacement"),
    Field("knows", "Additional information", "What they know, and what they will refuse.",
          "order 1042; will refuse store credit", "text"),
))
ENDING = Section("How it ends", "When the conversation stops.", (
    Field("handoff", "Expect handoff", "A handoff is a completed transfer to a person. By default "
          "it fails a conversation in which a model plays the customer.",
          "expected, for a customer who demands a manager", "choice",
          (("", "Default"), ("expected", "Expected: it must happen"),
           ("forbidden", "Forbidden: it must not happen"), ("either", "Either is fine"))),
    Field("halt", "Halt condition", "Stop as soon as a reply contains this text.",
          "anything else I can help"),
    Field("max_turns", "Most turns", "A turn is one message and its reply. Blank means 20.", "8",
          "number"),
))
SITUATION = Section("The situation", "What the app and its tools are told.", (
    Field("page", "Page URL", "The page that the customer is on.",
          "https://shop.example/orders/1042"),
    Field("data", "Customer data", "Given to the app. One “name: value” a line.", "tier: gold",
          "values"),
    Field("world", "World facts", "What fabricated tools treat as true, also what does not exist.",
          "Order 1042 was delivered on 9 January", "many", more="Add a fact"),
    Field("reference", "Reference for the judge", "Background that only the judge sees.",
          "Refunds are given within 30 days only.", "text"),
))
ISOLATION = Section("Tool isolation", "Keep a test from touching real orders.", (
    Field("isolation", "Tools on offer", "An isolated tool gets a fabricated result. World facts, "
          "the fields below and a hosted assistant isolate tools too.",
          "only findOrder, to see how it copes without refunds", "choice",
          (("", "Default"), ("all", "All tools, isolated"), ("only", "Only the allowed tools"))),
    Field("tools.allow", "Allowed tools", "Any other tool is refused. Separate names with commas.",
          "findOrder, issueRefund", "names", suggests="tools"),
    Field("tools.real", "Tools that really run", "These act on your real systems.", "findOrder",
          "names", suggests="tools"),
    Field("tools.fixed", "Fixed results", "One “tool: result” a line.", "issueRefund: {ok: false}",
          "values"),
))
RUNNING = Section("Running it", "Replies vary, so more runs give a truer rate.", (
    Field("runs", "Number of runs", "Each is one conversation, or trial. From 1 to 500; blank "
          "means 1.", "10", "number"),
    Field("pass_rate", "Required pass rate (%)", "Blank means that every run must pass.", "90",
          "percent"),
    Field("tier", "Tier", "Which runs from a terminal include it.",
          "smoke, for a case to check on every change", "choice",
          (("", "Chosen from its name"), ("smoke", "Smoke: every run"),
           ("standard", "Standard: with --all"), ("full", "Full: with --full"))),
    Field("quarantine", "Quarantine", "With a reason here, it runs but never fails a release.",
          "waiting for the new returns policy"),
))
# fmt: on
SECTIONS = (CUSTOMER, ENDING, SITUATION, ISOLATION, RUNNING)
FIELDS = tuple(field for section in SECTIONS for field in section.fields)
