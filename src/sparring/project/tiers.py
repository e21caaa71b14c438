"""Tiers: which simulations an ordinary run includes."""

from sparring.domain.simulation import Simulation, Tier

TIERS: tuple[Tier, ...] = ("smoke", "standard", "full")
FLAGS = {"standard": "all", "full": "full"}
_BY_REMAINDER: dict[int, Tier] = {0: "full", 1: "smoke"}


def tier_of(simulation: Simulation) -> Tier:
    """Its own tier, or else Cortad's stable hash of the file name."""
    if simulation.tier:
        return simulation.tier
    units = simulation.name.rpartition("/")[2].encode("utf-16-le", "surrogatepass")
    hashed = 0x811C9DC5
    for low, high in zip(units[::2], units[1::2], strict=True):
        hashed = ((hashed ^ (high << 8 | low)) * 0x01000193) & 0xFFFFFFFF
    return _BY_REMAINDER.get(hashed % 5, "standard")
