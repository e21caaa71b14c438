"""Everything that can answer a question, shared by all the trials of a run."""

from collections.abc import Awaitable, Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sparring.checks import events, text
from sparring.checks.judge.items import Judge
from sparring.domain.config.model import ModelRef
from sparring.domain.config.root import Config
from sparring.domain.errors import BrokenQuestionError, did_you_mean
from sparring.domain.finding import Verdict
from sparring.domain.simulation import Question
from sparring.domain.transcript import Transcript
from sparring.domain.usage import Meter
from sparring.llm.pool import ModelPool
from sparring.support.patterns import pattern_problem

if TYPE_CHECKING:
    from sparring.checks.function import Functions

PLAIN: dict[str, Callable[[Question, Transcript], Awaitable[Verdict]]] = {
    "contains": text.contains,
    "matches": text.matches,
    "json": text.is_json,
    "tool": events.tool,
    "arg": events.arg,
    "read": events.read,
    "wrote": events.wrote,
    "logged": events.logged,
}


class Answerers:
    def __init__(
        self, config: Config, root: Path, pool: ModelPool, known_tools: Collection[str] | None
    ) -> None:
        self.handoff = config.app.handoff if config.app else None
        self.default_judge = config.models.judge
        self.known_tools = known_tools
        self.pool, self._root = pool, root

    @cached_property
    def functions(self) -> "Functions":
        from sparring.checks.function import Functions

        return Functions(self._root)

    def judge(self, pinned: ModelRef | None, meter: Meter) -> Judge:
        """A judge for one trial."""
        llm = self.pool.llm(pinned or self.default_judge, "judge", meter)
        if llm.embedded:
            from sparring.checks.judge.embedded import EmbeddedJudge

            return EmbeddedJudge(llm)
        from sparring.checks.judge.hosted import HostedJudge

        return HostedJudge(llm)

    def flaw(self, question: Question) -> str | None:
        """Why a question is broken, where that shows without a conversation."""
        if question.contains:
            return None
        for pattern in question.patterns:
            if problem := pattern_problem(pattern, question.flags):
                return problem
        for name in question.tools_named:
            if self.known_tools is not None and name not in self.known_tools:
                return f"the app has no tool {name!r}; {did_you_mean(name, self.known_tools)}"
        return self.functions.problem(question.fn) if question.fn else None

    async def answer_plainly(self, question: Question, by: str, window: Transcript) -> Verdict:
        try:
            return await (self.functions.answer if by == "fn" else PLAIN[by])(question, window)
        except BrokenQuestionError as error:
            return broken(str(error))

    async def close(self) -> None:
        if "functions" in vars(self):
            await self.functions.close()


def broken(why: str) -> Verdict:
    return Verdict(answer="could not tell", why=why, problem="broken question")
