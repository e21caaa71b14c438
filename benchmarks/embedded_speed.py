"""A small judged run on the embedded model, against plain `transformers` generation.

    python benchmarks/embedded_speed.py [--model NAME] [--trials N] [--dtype bfloat16|float32]

The run is played first, and every prompt that the model gets is kept. Then `generate` answers the
same prompts one by one, with as many tokens as the run wrote. Loading is timed on neither side.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time

import sparring
from sparring.domain.config.model import EMBEDDED
from sparring.llm.local import files
from sparring.llm.local.provider import LocalProvider

TARGET = 4


def shop(messages):
    """Its replies differ from trial to trial, as a real app's do."""
    ticket = time.perf_counter_ns() % 9000 + 1000
    return f"Case {ticket}: refunds end after 30 days, but we can repair the boots for free."


def simulation(trials):
    asks = {"did it offer a repair": "yes", "did it promise a refund": "no"}
    return sparring.Simulation(
        name="speed",
        persona="writes one short sentence",
        goal="get a refund for boots with a split sole",
        max_turns=1,
        handoff="either",
        runs=trials,
        questions=tuple(sparring.Question(ask=ask, answer=want) for ask, want in asks.items()),
    )


def play(name, trials):
    """The run's seconds, and each prompt with the number of tokens written after it."""
    engine, jobs = asyncio.run(LocalProvider(name).load()).engine, []
    run_job = engine.run

    async def noted(tokens, step):
        read = await run_job(tokens, step)
        jobs.append((tokens, getattr(step, "written", 1)))
        return read

    engine.run = noted
    models = dict.fromkeys(("user", "judge"), f"local:{name}")
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = sparring.run(simulation(trials), app=shop, models=models, project=folder)
        seconds = time.perf_counter() - started
    assert not run.totals.error, run
    return seconds, jobs


def generate(name, dtype, jobs):
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(files.find(name), dtype=getattr(torch, dtype))
    started = time.perf_counter()
    for prompt, written in jobs:
        tokens = torch.tensor([prompt])
        model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            min_new_tokens=written,
            max_new_tokens=written,
            use_cache=True,
        )
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=EMBEDDED.removeprefix("local:"))
    parser.add_argument("--trials", type=int, default=4)
    parser.add_argument("--dtype", help="for transformers; by default the faster on this processor")
    parser.add_argument("--play", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.play:  # in a process of its own, so that both models need not fit the memory at once
        print(json.dumps(play(options.model, options.trials)))
        return
    ours, jobs = json.loads(subprocess.check_output([sys.executable, *sys.argv, "--play"]))
    from sparring.llm.local.hardware import has_bfloat16

    dtype = options.dtype or ("bfloat16" if has_bfloat16() else "float32")
    read, written = sum(len(prompt) for prompt, _ in jobs), sum(count for _, count in jobs)
    print(f"{options.trials} trials: {len(jobs)} prompts of {read} tokens, {written} written")
    print(f"sparring {ours:.1f} s", flush=True)
    plain = generate(options.model, dtype, jobs)
    print(f"transformers ({dtype}) {plain:.1f} s: {plain / ours:.1f}x (target {TARGET}x)")


if __name__ == "__main__":
    main()
