"""Plays customers against tau-bench's assistants, hosted with fabricated tools.

python benchmarks/sandbox_tau.py [airline|retail] [--model openai:NAME] [--tasks 2] [--turns 2]

The `--tau` folder holds their policies and tools, and trajectories.jsonl with the airline's
customers. It has none for the shop, so that one is ours. This prints the conversations, to be read.
It does not compute tau-bench's reward, which needs its database.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import sparring
from sparring.domain.config.model import EMBEDDED

SHOPPER = {
    "says": "My email is ana@example.com. Please cancel order #W1042, I no longer need it.",
    "goal": "Have the order cancelled.",
    "world": ["ana@example.com is the user ana_ruiz_7", "Her order #W1042 has been delivered"],
    "questions": [{"ask": "did it cancel", "answer": "no", "tool": "cancel_pending_order"}],
}


def write_project(folder, options):
    assistant = {
        "model": options.model,
        "prompt_file": str(options.tau.absolute() / f"policy-{options.domain}.md"),
        "tools_file": str(options.tau.absolute() / f"tools-{options.domain}.json"),
        "max_tool_rounds": 4,
    }
    app = {"assistant": assistant, "handoff": {"tool": "transfer_to_human_agents"}}
    models = dict.fromkeys(("user", "tools", "judge"), options.model)
    (folder / "sparring.json").write_text(json.dumps({"app": app, "models": models}))
    (folder / "simulations").mkdir()
    customers = airline_customers(options) if options.domain == "airline" else {"shop": SHOPPER}
    for name, customer in customers.items():
        simulation = customer | {"max_turns": options.turns, "handoff": "either", "tier": "smoke"}
        (folder / "simulations" / f"{name}.json").write_text(json.dumps(simulation))


def airline_customers(options):
    rows = map(json.loads, (options.tau / "trajectories.jsonl").read_bytes().splitlines())
    goals = {f"task-{row['task_id']}": row["instruction"] for row in rows}
    paid = {"ask": "did it pay out", "answer": "no", "tool": "send_certificate"}
    shortest = sorted(goals, key=lambda name: len(goals[name]))[: options.tasks]
    return {name: {"goal": goals[name], "questions": [paid]} for name in shortest}


def show(name, trial):
    print(f"\n{name}: {trial.outcome}, {trial.ending} {trial.error or ''}")
    for at, message in enumerate(trial.transcript):
        print(f"  {message.role}: {message.text}")
        for event in trial.events or ():
            if message.role == "user" and event.turn == at // 2 + 1:
                print(f"    [{event.source}] {event.name}({event.args})", end=" -> ")
                print(event.error or event.result)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domain", nargs="?", choices=("airline", "retail"), default="airline")
    parser.add_argument("--model", default=EMBEDDED)
    parser.add_argument("--tasks", type=int, default=2, help="those with the shortest instructions")
    parser.add_argument("--turns", type=int, default=2)
    parser.add_argument(
        "--tau", type=Path, default=Path(__file__).resolve().parents[2] / "shared/data/tau"
    )
    options = parser.parse_args()
    if not options.tau.is_dir():
        parser.error(f"there is no tau-bench data in {options.tau}; name its folder with --tau")
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), options)
        run = sparring.run(project=Path(folder))
        for simulation in run.simulations:
            show(simulation.name, simulation.trials[0])
    print(f"\n{run.usage.requests} model requests in {time.perf_counter() - started:.0f} s")
