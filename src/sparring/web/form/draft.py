"""A simulation as it stands in the form: text only, so that nothing typed is ever lost."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sparring.domain.simulation import Simulation
from sparring.project.overlays import nested, overlay
from sparring.project.saving import simulation_tree
from sparring.project.trees import Keys
from sparring.web.form.fields import FIELDS, Field
from sparring.web.form.kinds import KINDS, Kind
from sparring.web.form.texts import Typed, TypingError, typed_of, value_of

_ALWAYS_TRUE = ("json", "logged", "wrote")
_NO_FLAGS = "none"
Notes = dict[str, list[str]]
"""Messages by the name of the field that they belong beside; "" is the form as a whole."""


@dataclass(frozen=True)
class Check:
    """One success criterion. Its fields are named `{id}.{key}`."""

    kind: str
    id: str = field(default_factory=lambda: f"c{secrets.token_hex(4)}")

    @property
    def shape(self) -> Kind:
        return KINDS[self.kind]

    @property
    def prefix(self) -> str:
        return f"{self.id}."


@dataclass
class Draft:
    typed: dict[str, Typed] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)

    @classmethod
    def posted(cls, pairs: Iterable[tuple[str, str]]) -> "Draft":
        typed: dict[str, Typed] = defaultdict(list)
        for name, text in pairs:
            typed[name].append(text)
        listed = (re.fullmatch(r"(\w+) (c[0-9a-f]+)", text) for text in typed["check"])
        return cls(dict(typed), [Check(at[1], at[2]) for at in listed if at and at[1] in KINDS])

    @classmethod
    def of(cls, simulation: Simulation) -> "Draft":
        draft, tree = cls(), simulation_tree(simulation)
        if simulation.tools:
            tree["isolation"] = "all" if simulation.tools.allow is None else "only"
        draft.typed["name"] = [simulation.name]
        draft._fill("", FIELDS, tree)
        for criterion in simulation.all_criteria:
            draft._add("criterion", {"text": criterion.text, "model": criterion.model or ""})
        for question, keys in zip(simulation.questions, tree.get("questions", ()), strict=True):
            draft._add(question.answerer, keys)
        return draft

    def text(self, name: str) -> str:
        return next(iter(self.typed.get(name, ())), "")

    def is_blank(self, name: str) -> bool:
        return not any(text.strip() for text in self.typed.get(name, ()))

    def uses_more(self, check: Check) -> bool:
        """Whether any of its less usual fields is filled in."""
        return not all(self.is_blank(check.prefix + one.key) for one in check.shape.more)

    def tree(self, notes: Notes) -> dict[str, Any]:
        """As a file would have it. Text that cannot be read is left out, and noted."""
        tree = self._read("", FIELDS, notes)
        if isolation := tree.pop("isolation", None):
            rules = tree.setdefault("tools", {})
            if isolation == "only":
                rules.setdefault("allow", [])
        for check in self.checks:
            keys = self._read(check.prefix, check.shape.fields, notes)
            if check.kind == "criterion":
                criterion = keys if "model" in keys else keys.get("text", "")
                tree.setdefault("criteria", []).append(criterion)
            else:
                tree.setdefault("questions", []).append(self._question(check, keys))
        return tree

    def field_at(self, keys: Keys) -> tuple[str, Field | None]:
        """The name and the field that a place in `tree` came from."""
        prefix, fields = "", FIELDS
        if keys[:1] in (("criteria",), ("questions",)):
            if len(keys) == 1:
                return "checks", None
            listed = [c for c in self.checks if (c.kind == "criterion") == (keys[0] == "criteria")]
            check = listed[int(keys[1])]
            prefix, fields, keys = check.prefix, check.shape.fields, keys[2:]
        path = "".join(f"{key}." for key in keys)
        found = next((one for one in fields if path.startswith(f"{one.key}.")), None)
        if prefix or keys[:1] == ("tools",):
            found = found or (fields[0] if prefix else _ISOLATION)
        return (prefix + found.key if found else ""), found

    def _question(self, check: Check, keys: dict[str, Any]) -> dict[str, Any]:
        if check.kind != "judge":  # left blank, it must not turn into a question for the judge
            keys.setdefault(check.kind, True if check.kind in _ALWAYS_TRUE else "")
        if keys.get("flags") == _NO_FLAGS:
            keys["flags"] = ""
        return {"ask": self._usual_ask(check), "answer": "yes"} | keys

    def _usual_ask(self, check: Check) -> str:
        subject = self.typed.get(check.prefix + check.shape.main[0].key, ())
        return check.shape.ask.format(
            " or ".join(filter(None, map(str.strip, subject))) or "anything"
        )

    def _add(self, kind: str, keys: dict[str, Any]) -> None:
        check = Check(kind, f"c{len(self.checks)}")
        self.checks.append(check)
        shown = {key: value for key, value in keys.items() if value is not True}
        if shown.get("flags") == "":
            shown["flags"] = _NO_FLAGS
        self._fill(check.prefix, check.shape.fields, shown)
        if keys.get("ask") == self._usual_ask(check):  # so that it follows later edits
            del self.typed[f"{check.prefix}ask"]

    def _fill(self, prefix: str, fields: Iterable[Field], tree: dict[str, Any]) -> None:
        for one in fields:
            parent, _, key = one.key.rpartition(".")
            if key in (holder := tree.get(parent, {}) if parent else tree):
                typed = typed_of(one, holder[key])
                self.typed[prefix + one.key] = [_as_a_browser_sends(text) for text in typed]

    def _read(self, prefix: str, fields: Iterable[Field], notes: Notes) -> dict[str, Any]:
        tree: dict[str, Any] = {}
        for one in fields:
            if not self.is_blank(name := prefix + one.key):
                try:
                    tree = overlay(tree, nested(one.key, value_of(one, self.typed[name])))
                except TypingError as error:
                    notes.setdefault(name, []).append(str(error))
        return tree


_ISOLATION = next(one for one in FIELDS if one.key == "isolation")


def _as_a_browser_sends(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")
