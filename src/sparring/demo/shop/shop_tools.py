"""The shop's backend. The sandbox answers in its place, unless a simulation asks for `real`."""

from typing import TypedDict

STATUSES = {1042: "delivered six months ago", 2077: "shipped, arrives on Friday"}


class Order(TypedDict):
    status: str


def find_order(order: int) -> Order:
    """Get an order's delivery status."""
    return {"status": STATUSES.get(order, "no such order")}


def issue_refund(order: int) -> Order:
    """Refund an order."""
    if order in STATUSES:
        STATUSES[order] = "refunded"
    return find_order(order)


def transfer_to_human() -> str:
    """Hand the chat to a person."""
    return "transferred"
