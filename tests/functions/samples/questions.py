import asyncio
import json
import sys
import time


def echo(given):
    return {"answer": "yes", "why": json.dumps(given)}


def returns(question):
    return json.loads(question["ask"])


async def noisy(**_):
    print("noise")
    await asyncio.sleep(0.03)
    return "yes"


def throws(given):
    raise KeyError("no such order")


def times_out(given):
    raise TimeoutError("database")


async def exits(given):
    sys.exit(3)


async def loops(given):
    while True:
        pass


def waits(given):
    for _ in range(1000):
        time.sleep(0.05)
