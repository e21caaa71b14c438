"""Sparring beside five peers and a bare aiohttp loop, in one sitting, as medians.

Needs the peerbench kit in `../shared/peerbench`, installed under `$PEERS_DIR`. Give `$SPARRING`
as the program of a base install; the default is this environment's.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

KIT = Path(__file__).resolve().parents[2] / "shared" / "peerbench"
PEERS = ("promptfoo", "deepeval", "arksim", "inspect", "scenario")
TARGETS = {"cold": "3x", "scripted": "4x", "simulated": "5x", "simulated-200ms": "1.1x of floor"}


def measure(tool, workload):
    env = {"SPARRING": str(Path(sys.executable).with_name("sparring"))} | os.environ
    done = subprocess.run(["bash", KIT / "run.sh", tool, workload], env=env, stdout=subprocess.PIPE)
    line = json.loads(done.stdout)
    print(json.dumps(line), file=sys.stderr, flush=True)
    if not line["ok"]:
        sys.exit(f"{tool} failed {workload}: {line['problems']}")
    return line


def report(workload, lines):
    wall = {tool: median(run["wall_s"] for run in runs) for tool, runs in lines.items()}
    memory = {tool: median(run["peak_rss_mb"] for run in runs) for tool, runs in lines.items()}
    peers = [tool for tool in PEERS if tool in lines]
    print(f"{workload}: " + ", ".join(f"{t} {wall[t]:.2f} s ({memory[t]:.0f} MB)" for t in wall))
    print(
        f"  {min(wall[p] for p in peers) / wall['sparring']:.2f}x the best peer, "
        f"{wall['sparring'] / wall['floor']:.2f}x of floor (target {TARGETS[workload]}); memory "
        f"{memory['sparring'] / min(memory[p] for p in peers):.2f} of the leanest (target 0.67)"
    )
    if workload == "simulated":
        for tool, (first, *_) in lines.items():
            print(f"  {tool}: {first['requests_per_conv']}, {first['prompt_chars_per_conv']}")
    sys.stdout.flush()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--workloads", nargs="+", choices=TARGETS, default=TARGETS)
    options = parser.parse_args()
    if not KIT.exists():
        sys.exit(f"skipped: {KIT} is absent")
    for workload in options.workloads:
        lines = defaultdict(list)
        for _ in range(options.repeats):  # in turn, so that drift falls on every tool alike
            for tool in ("sparring", "floor", *options.peers):
                if (tool, workload) != ("arksim", "scripted"):  # it has no scripts
                    lines[tool].append(measure(tool, workload))
        report(workload, lines)


if __name__ == "__main__":
    main()
