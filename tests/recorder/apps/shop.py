"""What the Python test apps do. A request lists steps; `node/shop.mjs` knows the same ones."""

import asyncio
import logging
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sparring

real_refunds = []
refusals = []
pool = ThreadPoolExecutor(4)
jobs = queue.Queue()


@sparring.tool("issueRefund")
def issue_refund(order: str, amount: float = 0) -> dict:
    """Refund an order."""
    real_refunds.append(order)
    sparring.wrote("refunds")
    return {"refunded": order}


@sparring.tool
async def findOrder(order: str, wait: float = 0):
    await asyncio.sleep(wait)
    sparring.read("orders", {"id": order})
    if order == "broken":
        raise LookupError("no such order")
    return {"id": order}


def refund(order):
    try:
        return issue_refund(order, amount=89)
    except sparring.trace.ToolRefusedError as error:
        refusals.append(order)
        return {"refused": str(error)}


def work_queue():
    while True:
        order, done = jobs.get()
        done.put(refund(order))


threading.Thread(target=work_queue, daemon=True).start()


def refund_by_queue(order):
    done = queue.Queue()
    jobs.put((order, done))
    return done.get()


async def find(order, wait=0):
    try:
        return await findOrder(order, wait)
    except Exception as error:
        return {"threw": str(error)}


def crash(_order):
    raise RuntimeError("the shop burnt down")


def start(work, *args):
    threading.Thread(target=work, args=args).start()


def hold(order):
    """Until the test makes the file that the order names."""
    while not Path(order).exists():
        time.sleep(0.005)


class Straggler(threading.Thread):
    """A library's own kind of thread, for which a turn does not wait."""

    def __init__(self, order):
        super().__init__(daemon=True)
        self._order = order

    def run(self):
        hold(self._order)
        refund(self._order)


STEPS = {
    "refund": refund,
    "find": lambda order: asyncio.run(find(order)),
    "pool": lambda order: pool.submit(refund, order).result(),
    "queue": refund_by_queue,
    "outlast": lambda order: start(asyncio.run, find(order, 0.15)),
    "background": lambda order: threading.Timer(0.1, refund, [order]).start(),
    "straggle": lambda order: Straggler(order).start(),
    "log": lambda order: logging.getLogger("shop").error("no stock for %s", order),
    "warn": lambda order: logging.getLogger("shop").warning("low stock"),
    "fail": sparring.failed,
    "hold": hold,
    "crash": crash,
    "state": lambda _: {"real": real_refunds, "refused": refusals},
}
tasks = set()


def run(request):
    return [STEPS[step](request["order"]) for step in request["steps"]]


async def run_async(request):
    return [await step_async(step, request["order"]) for step in request["steps"]]


async def step_async(step, order):
    if step == "find":
        return await find(order)
    if step == "outlast":
        return tasks.add(asyncio.create_task(find(order, 0.15)))
    return await asyncio.get_running_loop().run_in_executor(None, STEPS[step], order)
