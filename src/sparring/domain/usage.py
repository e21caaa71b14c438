"""Model calls, tokens and money."""

from typing import Literal

from sparring.domain.base import Value

Role = Literal["user", "judge", "tools", "assistant", "author"]


class Spend(Value, frozen=True, gc=False):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None when the price of any of the requests is unknown."""

    def __add__(self, other: "Spend") -> "Spend":
        mine, theirs = self.cost_usd, other.cost_usd
        return Spend(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if mine is None or theirs is None else mine + theirs,
        )


NOTHING_SPENT = Spend()


class Usage(Value, frozen=True):
    """A total, and its parts by role."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    roles: dict[Role, Spend] = {}


_NOTHING_USED = Usage()


class Meter:
    """Adds up what a trial, a simulation or a run spends."""

    def __init__(self) -> None:
        self.roles: dict[Role, Spend] = {}

    def add(self, role: Role, spend: Spend) -> None:
        self.roles[role] = self.roles.get(role, NOTHING_SPENT) + spend

    def add_all(self, roles: dict[Role, Spend]) -> None:
        for role, spend in roles.items():
            self.add(role, spend)

    def usage(self) -> Usage:
        if not self.roles:
            return _NOTHING_USED
        total = sum(self.roles.values(), NOTHING_SPENT)
        return Usage(
            total.requests, total.input_tokens, total.output_tokens, total.cost_usd, {**self.roles}
        )
