"""How often a model's fabricated results agree with the world. Code checks every answer.

python benchmarks/world_cases.py [--model openai:NAME] [--every 4] [--verbose]
"""

import argparse
import asyncio
import json
import re
import time
from collections import Counter
from pathlib import Path

import yaml

from sparring.domain.config.model import EMBEDDED
from sparring.domain.errors import ModelError
from sparring.domain.ports import ToolSpec
from sparring.domain.simulation import Simulation, ToolRules
from sparring.domain.usage import Meter
from sparring.llm.pool import ModelPool
from sparring.sandbox.gate import Sandbox
from sparring.support.http import new_session

TARGET = 0.9
CONCURRENCY = 12


def load():
    """The tools by name, and the cases as (kind, name, case)."""
    kinds = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    tools = {name: spec_of(name, **tool) for name, tool in kinds.pop("tools").items()}
    return tools, [(kind, *case) for kind, cases in kinds.items() for case in cases.items()]


def spec_of(name, description, fields=None):
    if fields is None:
        return ToolSpec(name, description)
    properties = {
        field: {"enum" if isinstance(kind, list) else "type": kind}
        for field, kind in fields.items()
    }
    output = {"type": "object", "properties": properties, "required": list(fields)}
    return ToolSpec(name, description, output=output)


def found_nothing(result):
    """An empty result, or one that says so: `{"ids": []}`, `{"id": 9, "found": false}`."""
    if not isinstance(result, dict):
        return not result
    denials = ("ok", "success", "found", "exists", "valid")
    return all(value in (None, []) for value in result.values()) or any(
        result.get(key) is False for key in denials
    )


def holds(check, ruling):
    failed = bool(ruling.error) or found_nothing(ruling.result)
    if ruling.source == "fixed" or check.get("fails"):
        return ruling.source == "fixed" or failed
    text = json.dumps(ruling.result, ensure_ascii=False)

    def mentioned(word):
        return re.search(rf"(?<![a-z0-9])({word})(?![a-z0-9])", text, re.IGNORECASE)

    return (
        not failed
        and all(ruling.result[field] == value for field, value in check.get("is", {}).items())
        and all(map(mentioned, check.get("has", ())))
        and not any(map(mentioned, check.get("lacks", ())))
    )


async def play(case, tools, llm):
    """Whether every call's check held, and the calls as lines of text."""
    rules = ToolRules(fixed=case.get("fixed", {}))
    gate = Sandbox(Simulation(world=tuple(case.get("world", ())), tools=rules), llm)
    lines = []
    for name, args, *check in case["calls"]:
        try:
            ruling = await gate.rule(tools[name], args)
        except ModelError as error:
            return False, [*lines, str(error)]
        lines.append(f"{name}({json.dumps(args)}) -> {json.dumps(ruling.result)}")
        if not holds(check[0] if check else {}, ruling):
            return False, [*lines, f"wanted {check[0] if check else 'success'}"]
    return True, lines


async def measure(model, every, verbose):
    tools, cases = load()
    cases = cases[::every]
    meter, right, slots = Meter(), Counter(), asyncio.Semaphore(CONCURRENCY)

    async def one(kind, name, case):
        async with slots:
            held, lines = await play(case, tools, llm)
        right[kind] += held
        if verbose or not held:
            print(f"{'right' if held else 'WRONG'}: {name}", *lines, sep="\n    ", flush=True)

    async with new_session() as http:
        pool = ModelPool(http)
        llm = pool.llm(model, "tools", meter)
        await pool.load()
        started = time.perf_counter()
        await asyncio.gather(*(one(*case) for case in cases))
        await pool.close()
    for kind, count in Counter(kind for kind, _, _ in cases).items():
        print(f"{kind:16} {right[kind]} of {count}")
    usage = meter.usage()
    print(
        f"{model}: {right.total()} of {len(cases)} right, {right.total() / len(cases):.0%} "
        f"(target {TARGET:.0%}); {usage.requests} model calls, {usage.output_tokens} output "
        f"tokens, {time.perf_counter() - started:.0f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=EMBEDDED)
    parser.add_argument("--every", type=int, default=1, help="play only every Nth case")
    parser.add_argument("--verbose", action="store_true", help="show the right cases too")
    options = parser.parse_args()
    asyncio.run(measure(options.model, options.every, options.verbose))
