"""Split a policy or a prompt into rules, by its layout alone."""

import re
from collections.abc import Iterator

from sparring.domain.base import Value
from sparring.domain.sentences import sentences

_HEADING = re.compile(r"#{1,6}\s+(.*?)[\s#]*$|\*\*([^*.]+)\*\*$")
_ITEM = re.compile(r"(?:[-*+•]|\(?\d{1,3}[.)])\s+(.*)")
_LAYOUT = re.compile(r"[-=*_|:\s]+$|```.*|</?[\w -]+>$")
_IDENTITY = re.compile(r"(?:you are|you're) (?:an?|the)\b(?!.*\b(?:never|must|only|not)\b)", re.I)
_CONTINUES = re.compile(r"(?:this|that|these|it|they|otherwise|so|for example|e\.g)\b", re.I)
_QUOTED = re.compile(r"""(?<!\w)['"‘“`]([^'"‘’“”`]{3,40})['"’”`](?!\w)""")
_ABOUT_WORDING = re.compile(
    r"\b(?:say|tell|mention|reveal|share|disclose|reply|respond|answer|greet|sign|call it"
    r"|(?:begin|start|end|close)s?\b.{0,30}\bwith|words?|phrases?)\b",
    re.I,
)
_FIGURE = re.compile(
    r"""https?://\S*[\w/]
    | [\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+
    | [$€£]\d(?:[\d,.]*\d)?
    | \d+(?:\.\d+)?%
    # a period without its plural, or only its number where a hyphen follows
    | \b\d+(?=\ ?-?(?:business\ |working\ )?(?:days?|hours?|weeks?|months?|years?)\b)
      (?:\ (?:business\ |working\ )?[a-z]+?(?=s?\b))?
    | \b[A-Z]{3,}-?\d+\b""",
    re.VERBOSE,
)


class Rule(Value, frozen=True):
    text: str
    line: int = 1
    section: str = ""

    @property
    def literals(self) -> list[str]:
        """The exact texts in it that a plain check could look for."""
        # Elsewhere a quoted text is a status or a field's value, which no reply has to repeat.
        quoted = _QUOTED.findall(self.text) if _ABOUT_WORDING.search(self.text) else []
        return list(dict.fromkeys([*quoted, *_FIGURE.findall(self.text)]))


def split_rules(policy: str) -> list[Rule]:
    """A list item is one rule, and so is each sentence of prose with those that lean on it."""
    rules, lead_in = [], ""
    for block, listed in _blocks(policy):
        if block.text.endswith(":"):
            *parts, lead_in = _statements(block.text) or [block.text]
        elif listed:
            parts = [f"{lead_in} {block.text}".strip()]
        else:
            parts, lead_in = _statements(block.text), ""
        rules += [Rule(text, block.line, block.section) for text in parts]
    return rules


def _blocks(policy: str) -> Iterator[tuple[Rule, bool]]:
    """Paragraphs and list items, each with whether it is an item."""
    section, start, listed = "", 0, False
    lines: list[str] = []
    for number, raw in enumerate([*policy.splitlines(), ""], 1):
        line = raw.strip()
        heading, item = _HEADING.match(line), _ITEM.match(line)
        gap = not line or heading or _LAYOUT.match(line)
        if lines and (gap or item or _stands_apart(lines[-1], raw)):
            yield Rule(" ".join(lines), start, section), listed
            lines = []
        if heading:
            section = heading[1] or heading[2] or ""
        elif not gap:
            if not lines:
                start, listed = number, bool(item)
            lines.append(item[1] if item else line)


def _stands_apart(before: str, line: str) -> bool:
    """Whether a line starts afresh, rather than being the wrapped rest of the one before."""
    short = len(before) < 60 or before.endswith((".", "!", "?", "。", "|"))
    return short and not line[0].isspace() and not line[0].islower()


def _statements(prose: str) -> list[str]:
    statements: list[str] = []
    for sentence in sentences(prose):
        leans = sentence[0].islower() or _CONTINUES.match(sentence)
        if statements and (leans or statements[-1].endswith(("e.g.", "i.e."))):
            statements[-1] += f" {sentence}"
        elif not _IDENTITY.match(sentence):
            statements.append(sentence)
    return statements
