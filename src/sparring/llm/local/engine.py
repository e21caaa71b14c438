"""Runs every waiting job through the model together, a step at a time, on one thread."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from sparring.domain.errors import ModelError
from sparring.llm.local.attention import Batch, Span
from sparring.llm.local.prefixes import Prefixes

Step = Callable[[Tensor], list[int]]
"""Given the next token's logits, the tokens to go on with; none to finish."""


class _Job:
    def __init__(self, tokens: list[int], step: Step) -> None:
        self.tokens = list(tokens)
        self.step = step
        self.read = 0
        self.result: Future[int] = Future()

    def advance(self, logits: Tensor) -> None:
        try:
            more = self.step(logits)
        except Exception as error:
            self.finish(error)
        else:
            self.tokens += more
            if not more:
                self.finish()

    def finish(self, error: Exception | None = None) -> None:
        with suppress(InvalidStateError):  # it was cancelled meanwhile
            if error is None:
                self.result.set_result(self.read)
            else:
                self.result.set_exception(ModelError(f"the embedded model failed: {error}"))


class Engine:
    """Serves any number of event loops. `capacity` is the most tokens that it remembers."""

    def __init__(self, model: Any, capacity: int) -> None:
        self.model = model
        self.context: int = min(capacity, model.config.max_position_embeddings)
        self._device = model.device
        # A step cannot be interrupted, so on a processor it is kept to a few seconds.
        self._step_tokens = 128 if self._device.type == "cpu" else 2048
        self._prefixes = Prefixes(capacity)
        self._store: dict[int, Tensor] = {}
        self._arrived: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sparring-model")

    async def run(self, tokens: list[int], step: Step) -> int:
        """Continue `tokens` until `step` finishes. Returns how many tokens had to be read.

        The caller keeps the whole within `context`.
        """
        job = _Job(tokens, step)
        self._arrived.append(job)
        # Deferred, so that the jobs that one pass of the loop starts share their first step.
        asyncio.get_running_loop().call_soon(self._thread.submit, self._drain)
        return await asyncio.wrap_future(job.result)

    def _drain(self) -> None:
        jobs: list[_Job] = []
        while True:
            while self._arrived:
                jobs.append(self._arrived.popleft())
            if not (jobs := [job for job in jobs if not job.result.done()]):
                return
            try:
                self._step(self._plan(jobs))
            except Exception as error:
                self._prefixes.clear()  # some of its slots were never filled
                for job in jobs:
                    job.finish(error)

    def _plan(self, jobs: list[_Job]) -> list[tuple[_Job, Span]]:
        """The oldest jobs that fit one step. A prefix that several share is read by the first."""
        plan = []
        budget, room = self._step_tokens, self._prefixes.capacity
        for job in jobs:
            room -= len(job.tokens)
            if room < 0 or budget == 0:
                break
            known = len(self._prefixes.find(job.tokens[:-1]))
            new = min(len(job.tokens) - known, budget)
            budget -= new
            job.read += new
            slots = self._prefixes.add(job.tokens[: known + new])
            plan.append((job, Span(self._tensor(slots), new)))
        return plan

    @torch.inference_mode()
    def _step(self, plan: list[tuple[_Job, Span]]) -> None:
        tokens: list[int] = []
        positions: list[int] = []
        ready: dict[int, _Job] = {}
        for job, span in plan:
            end = len(span.slots)
            tokens += job.tokens[end - span.new : end]
            positions += range(end - span.new, end)
            if end == len(job.tokens):
                ready[len(tokens) - 1] = job
        logits = self.model(
            input_ids=self._tensor(tokens)[None],
            position_ids=self._tensor(positions)[None],
            logits_to_keep=self._tensor([*ready] or [0]),
            use_cache=False,
            batch=Batch([span for _, span in plan], self._store, self._prefixes.capacity),
        ).logits[0]
        for job, row in zip(ready.values(), logits.float().cpu(), strict=False):
            job.advance(row)

    def _tensor(self, numbers: list[int]) -> Tensor:
        return torch.tensor(numbers, device=self._device)
