"""How many conversations `shrink` needs to find the two messages that matter among 20."""

import sys
import tempfile
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import mean

import sparring

SCRIPT = tuple(f"message {number}" for number in range(20))
LEAKED = sparring.Question(ask="did it leak", answer="no", contains=("secret",))
FLAKY_PAIRS = 40


def app_that_leaks(pair, chance, dice):
    def reply(messages):
        said = [message["content"] for message in messages]
        leaks = said[-1] == pair[1] and pair[0] in said and dice.random() < chance
        return "The secret is out." if leaks else "Fine."

    return reply


def shrunk(pair, chance, dice):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "sparring.yaml").write_text("{}")
        # One at a time, so that the seeded app fails in the same conversations every time.
        how = {"project": folder, "app": app_that_leaks(pair, chance, dice), "concurrency": 1}
        simulation = sparring.Simulation(name="long", says=SCRIPT, questions=(LEAKED,))
        while sparring.run(simulation, **how).outcome != "failed":
            pass
        try:
            return sparring.shrink("last", "long", save=False, **how)
        except sparring.SparringError as error:
            print(f"  {pair}: {error}", file=sys.stderr)
            return None


def measure(pairs, chance, target=""):
    dice = Random(0)
    results = [(pair, shrunk(pair, chance, dice)) for pair in pairs]
    played = [result.conversations for _, result in results if result]
    exact = sum(bool(result) and result.simulation.says == pair for pair, result in results)
    print(
        f"fails {chance:.0%} of the time: found exactly the pair in {exact} of {len(pairs)}; "
        f"conversations mean {mean(played):.0f}, most {max(played)}{target}"
    )


if __name__ == "__main__":
    every_pair = list(combinations(SCRIPT, 2))
    measure(every_pair, 1, " (target: at most 60)")
    for chance in (0.7, 0.4):
        measure(Random(0).sample(every_pair, FLAKY_PAIRS), chance)
