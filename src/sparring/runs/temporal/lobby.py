"""How runs find workers: each worker polls one shared task queue, and Temporal lists who does."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from temporalio.api.enums.v1 import DescribeTaskQueueMode, TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest, PollActivityTaskQueueRequest
from temporalio.client import Client
from temporalio.service import RPCError

from sparring.runs.temporal.connection import ANSWER_TIMEOUT

_KIND = TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY
_POLL_TIMEOUT = timedelta(seconds=70)
_POLL_PAUSE = 0.5
_LOOK_PAUSE = 0.1


async def stay_listed(client: Client, queue: str) -> None:
    """No task is ever put on this queue."""
    request = PollActivityTaskQueueRequest(
        namespace=client.namespace, task_queue=TaskQueue(name=queue), identity=client.identity
    )
    while True:
        with suppress(RPCError):
            await client.workflow_service.poll_activity_task_queue(request, timeout=_POLL_TIMEOUT)
        await asyncio.sleep(_POLL_PAUSE)


async def until_listed(client: Client, queue: str) -> None:
    while client.identity not in await listed(client, queue):
        await asyncio.sleep(_LOOK_PAUSE)


async def listed(client: Client, queue: str) -> set[str]:
    """The names of workers, among them some that went in the last few minutes."""
    quick = DescribeTaskQueueRequest(
        namespace=client.namespace, task_queue=TaskQueue(name=queue), task_queue_type=_KIND
    )
    # The quick form sees one partition of the queue. This one sees all, but from a cache.
    thorough = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue),
        api_mode=DescribeTaskQueueMode.DESCRIBE_TASK_QUEUE_MODE_ENHANCED,
        task_queue_types=[_KIND],
        report_pollers=True,
    )
    names: set[str] = set()
    for request in (quick, thorough):
        with suppress(RPCError):
            found = await client.workflow_service.describe_task_queue(
                request, timeout=ANSWER_TIMEOUT
            )
            parts = [t for v in found.versions_info.values() for t in v.types_info.values()]
            names.update(poller.identity for poller in found.pollers)
            names.update(poller.identity for part in parts for poller in part.pollers)
    return names
