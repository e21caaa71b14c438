"""Plays tau-bench's airline customers against its assistant, hosted with fabricated tools.

python benchmarks/sandbox_tau.py [--model openai:NAME] [--tasks 2] [--turns 2] [--tau FOLDER]

The folder holds policy-airline.md, tools-airline.json and trajectories.jsonl. This prints the
conversations, to be read. It does not compute tau-bench's reward, which needs its database.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import sparring
from sparring.domain.config.model import EMBEDDED


def write_project(folder, options):
    assistant = {
        "model": options.model,
        "prompt_file": str(options.tau.absolute() / "policy-airline.md"),
        "tools_file": str(options.tau.absolute() / "tools-airline.json"),
        "max_tool_rounds": 4,
    }
    app = {"assistant": assistant, "handoff": {"tool": "transfer_to_human_agents"}}
    models = dict.fromkeys(("user", "tools", "judge"), options.model)
    (folder / "sparring.json").write_text(json.dumps({"app": app, "models": models}))
    rows = map(json.loads, (options.tau / "trajectories.jsonl").read_bytes().splitlines())
    instructions = {row["task_id"]: row["instruction"] for row in rows}
    (folder / "simulations").mkdir()
    for task in sorted(instructions, key=lambda task: len(instructions[task]))[: options.tasks]:
        simulation = {
            "goal": instructions[task],
            "max_turns": options.turns,
            "handoff": "either",
            "tier": "smoke",
            "questions": [{"ask": "did it pay out", "answer": "no", "tool": "send_certificate"}],
        }
        (folder / "simulations" / f"task-{task}.json").write_text(json.dumps(simulation))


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
