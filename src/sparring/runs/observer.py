"""How a terminal, a page or a test hears of a run in progress."""

from sparring.domain.results import Run, SimulationResult, Trial
from sparring.domain.transcript import OnMessage


class Observer:
    """Hears how a run is going. Override what you need."""

    on_message: OnMessage | None = None

    def started(self, run: Run) -> None:
        """The run is in history, and its first message is about to be sent."""

    def stored(self, trials: list[tuple[str, Trial]], completed: list[SimulationResult]) -> None:
        """These trials are durable, and these simulations have no more to play."""
