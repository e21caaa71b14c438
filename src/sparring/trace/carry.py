"""Carries a request's scope into the pools, threads and tasks that it starts."""

from __future__ import annotations

from functools import partial, wraps

from sparring.trace.scope import current, run_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from typing import Any


def carry_into_pools(executor_class: Any) -> None:
    """`run_in_executor` goes through `submit` too."""
    original = executor_class.submit

    @wraps(original)
    def submit(executor: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
        scope = current.get()
        if scope is None:
            return original(executor, job, *args, **kwargs)
        # With no scope, since a worker thread that starts now will serve other requests too.
        future = run_in(None, original, executor, partial(run_in, scope, job), *args, **kwargs)
        if scope.hold():
            future.add_done_callback(lambda _: scope.release())
        return future

    executor_class.submit = submit


def carry_into_threads(thread_class: Any) -> None:
    original = thread_class.start

    @wraps(original)
    def start(thread: Any) -> Any:
        scope = current.get()
        if scope is None:
            return original(thread)
        run = thread.run
        # A subclass is most often a library's worker, which is not worth waiting for.
        held = type(thread).__module__ == "threading" and scope.hold(background=True)

        def run_in_scope() -> None:
            try:
                run_in(scope, run)
            finally:
                vars(thread).pop("run", None)
                if held:
                    scope.release(background=True)

        thread.run = run_in_scope
        return original(thread)

    thread_class.start = start


def carry_into_tasks(loop: AbstractEventLoop) -> None:
    """A task inherits the scope by itself. This makes its turn wait for it."""
    previous = loop.get_task_factory()
    if not (isinstance(previous, partial) and previous.func is _create_task):
        loop.set_task_factory(partial(_create_task, previous))


def _create_task(previous: Any, loop: AbstractEventLoop, coroutine: Any, **options: Any) -> Any:
    import asyncio

    if previous is None:
        task = asyncio.Task(coroutine, loop=loop, **options)
    else:
        task = previous(loop, coroutine, **options)
    scope = current.get()
    if scope is not None and scope.hold(background=True):
        task.add_done_callback(lambda _: scope.release(background=True))
    return task
