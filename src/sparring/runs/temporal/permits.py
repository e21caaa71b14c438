"""`app.rate` and `--max-cost` for the whole run: workers ask, and the run grants."""

import asyncio
from collections import defaultdict, deque

from sparring.domain.errors import OverBudgetError
from sparring.llm.budget import Budget
from sparring.runs.temporal.link import Link
from sparring.runs.temporal.messages import Ask, CallEnded, Charge, Grant, Permit
from sparring.support.secrets import Secrets


class Asker:
    """A worker's side."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._waiting: defaultdict[Permit, deque[asyncio.Future[Grant]]] = defaultdict(deque)

    async def ask(self, permit: Permit) -> Grant:
        granted: asyncio.Future[Grant] = asyncio.Future()
        self._waiting[permit].append(granted)
        self._link.send(Ask(permit))
        try:
            return await asyncio.shield(granted)
        except asyncio.CancelledError:
            granted.add_done_callback(lambda _: self._hand_back(granted.result()))
            raise

    def hear(self, grant: Grant) -> None:
        self._waiting[grant.permit].popleft().set_result(grant)

    def _hand_back(self, grant: Grant) -> None:
        if grant.permit == "model call" and not grant.refusal:
            self._link.send(CallEnded())


class RemoteBudget(Budget):
    """Stands in, on a worker, for the run's own budget."""

    def __init__(self, cap: float, link: Link, asker: Asker, secrets: Secrets) -> None:
        super().__init__(cap)
        self._link, self._asker, self._secrets = link, asker, secrets

    def charge(self, model: str, cost: float | None) -> None:
        self._link.send(Charge(self._secrets.hide(model), cost))

    async def __aenter__(self) -> None:
        if refusal := (await self._asker.ask("model call")).refusal:
            raise OverBudgetError(refusal)

    async def __aexit__(self, *_: object) -> None:
        self._link.send(CallEnded())


class Granter:
    """The run's side, for one worker. Cancelling its tasks frees all that the worker held."""

    def __init__(self, link: Link, budget: Budget, turn_to_send: asyncio.Lock) -> None:
        self.pause = 0.0
        self._link, self._budget, self._turn_to_send = link, budget, turn_to_send
        self._requests_asked = 0
        self._calls_ended = asyncio.Semaphore(0)
        self._tasks: set[asyncio.Task[None]] = set()

    def hear(self, message: Ask | Charge | CallEnded) -> None:
        match message:
            case Charge():
                self._budget.charge(message.model, message.cost)
            case CallEnded():
                self._calls_ended.release()
            case Ask():
                grant = self._pace if message.permit == "request" else self._hold_budget
                self._requests_asked += message.permit == "request"
                task = asyncio.create_task(grant())
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _hold_budget(self) -> None:
        try:
            async with self._budget:
                self._link.send(Grant("model call"))
                await self._calls_ended.acquire()
        except OverBudgetError as error:
            self._link.send(Grant("model call", str(error)))

    async def _pace(self) -> None:
        """One worker sends at a time, spacing its own requests.

        Its turn is timed from its receipt, so a late packet cannot bunch two workers' requests.
        """
        async with self._turn_to_send:
            asked, self._requests_asked = self._requests_asked, 0
            if asked:
                for _ in range(asked):
                    self._link.send(Grant("request"))
                await self._link.delivered()
                await asyncio.sleep(asked * self.pause)
