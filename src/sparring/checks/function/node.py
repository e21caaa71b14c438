"""JavaScript functions, run by one Node process for the whole run."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from sparring.checks.function.runner import Returned
from sparring.domain import limits
from sparring.domain.errors import BrokenQuestionError, did_you_mean
from sparring.support.text import excerpt

FILES = ("sparring.questions.mjs", "cortad.questions.mjs")
_HOST = Path(__file__).with_name("host.mjs")


class NodeRunner:
    def __init__(self, root: Path, seconds: float) -> None:
        self._root, self._seconds = root, seconds
        self._host: _Host | None = None
        self._starting = asyncio.Lock()

    def problem(self, name: str) -> str | None:
        if problem := self._cannot_start(name):
            return problem
        files = self._files()
        try:
            source = "".join(file.read_text("utf-8", errors="replace") for file in files)
        except OSError as error:
            return f"cannot read {error.filename}: {error.strerror}"
        if name in source or "export*" in "".join(source.split()):
            return None
        exports = re.findall(r"export\s+(?:async\s+)?(?:function|const|let|var)\s+([\w$]+)", source)
        return self._missing(name, exports)

    async def call(self, name: str, given: bytes) -> Returned:
        reply = await (await self._running(name)).ask(name, given)
        if "hung" in reply:
            raise TimeoutError
        if "exports" in reply:
            raise BrokenQuestionError(self._missing(name, reply["exports"]))
        if "failed" in reply:
            raise BrokenQuestionError(f"function {name} {excerpt(reply['failed'])}")
        return Returned(reply.get("value"), reply["shown"])

    async def close(self) -> None:
        if self._host:
            await self._host.close()

    async def _running(self, name: str) -> "_Host":
        async with self._starting:
            if self._host is None or self._host.ended:
                if problem := self._cannot_start(name):
                    raise BrokenQuestionError(problem)
                try:
                    self._host = await _Host.start(self._root, self._files(), self._seconds)
                except OSError as error:
                    raise BrokenQuestionError(f"cannot start Node for {name}: {error}") from None
            return self._host

    def _files(self) -> list[Path]:
        return [file for name in FILES if (file := self._root.absolute() / name).is_file()]

    def _cannot_start(self, name: str) -> str | None:
        if not self._files():
            return (
                f"function {name} is missing: export it from {FILES[0]} in the project's folder, "
                "or name a Python function as module:function"
            )
        if not shutil.which("node"):
            return (
                f"function {name} needs Node, and `node` is not on the PATH; install Node 20 or "
                "later, or write it in Python and name it as module:function"
            )
        return None

    def _missing(self, name: str, exports: list[str]) -> str:
        files = " or ".join(file.name for file in self._files())
        return f"function {name} is not exported by {files}; {did_you_mean(name, exports)}"


class _Host:
    """Lines of JSON go each way. Answers bear a mark, since user code can write there too."""

    def __init__(self, process: asyncio.subprocess.Process, mark: bytes) -> None:
        self._process, self._mark = process, mark
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, root: Path, files: list[Path], seconds: float) -> "_Host":
        mark = os.urandom(8).hex()
        settings = {"mark": mark, "seconds": seconds, "files": [file.as_uri() for file in files]}
        process = await asyncio.create_subprocess_exec(
            shutil.which("node") or "node",
            _HOST,
            json.dumps(settings),
            cwd=root,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=4 * limits.REPLY_BYTES,
        )
        return cls(process, mark.encode())

    @property
    def ended(self) -> bool:
        return self._reader.done()

    async def ask(self, name: str, given: bytes) -> dict[str, Any]:
        assert self._process.stdin
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self._process.stdin.write(b"[%d,%b,%b]\n" % (number, json.dumps(name).encode(), given))
        try:
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    async def close(self) -> None:
        self._kill()
        self._reader.cancel()
        with contextlib.suppress(TimeoutError):  # a child of the user's may hold the pipe open
            await asyncio.wait_for(self._process.wait(), 1)

    async def _read(self) -> None:
        assert self._process.stdout
        failure = "was cut off: Node ended while it ran"
        try:
            async for line in self._process.stdout:
                if line.startswith(self._mark):
                    reply = json.loads(line[len(self._mark) :])
                    self._settle(self._waiting.get(reply["id"]), reply)
        except ValueError as error:
            failure = f"was cut off: Node's output could not be read: {error}"
        finally:
            self._kill()
            for waiting in self._waiting.values():
                self._settle(waiting, {"failed": failure})

    @staticmethod
    def _settle(waiting: asyncio.Future[dict[str, Any]] | None, reply: dict[str, Any]) -> None:
        if waiting and not waiting.done():
            waiting.set_result(reply)

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
