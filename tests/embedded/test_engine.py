import asyncio
import random
import threading

import pytest

from sparring.domain.errors import ModelError
from sparring.llm.local.prefixes import Prefixes
from tests.embedded.parts import SMALL, said

torch = pytest.importorskip("torch", reason="needs the `local` extra")

from transformers import AutoModelForCausalLM  # noqa: E402

from sparring.llm.local import files, int8  # noqa: E402
from sparring.llm.local.engine import Engine  # noqa: E402

SHARED = "The shop sells boots, laces and wax. " * 4
QUESTIONS = [f"{SHARED}Does it sell {thing}?" for thing in ("boots", "cats", "wax", "boots")]


@pytest.fixture(scope="module")
def plain(small):
    return AutoModelForCausalLM.from_pretrained(files.find(SMALL), dtype=torch.float32)


async def logits_after(engine, tokens):
    seen = []
    read = await engine.run(tokens, lambda logits: seen.append(logits) or [])
    return seen[0], read


@pytest.mark.parametrize("capacity", [1000, 90], ids=["roomy", "evicting"])
async def test_batches_and_reused_prefixes_give_the_plain_logits(small, plain, capacity):
    engine = Engine(small.engine.model, capacity)
    texts = [*QUESTIONS, "Unrelated words. " * 10, QUESTIONS[1]]
    prompts = [small.chat.prompt(said(text)) for text in texts]
    results = await asyncio.gather(*(logits_after(engine, prompt) for prompt in prompts))
    for prompt, (logits, _) in zip(prompts, results, strict=True):
        with torch.no_grad():
            expected = plain(torch.tensor([prompt]), logits_to_keep=1).logits[0, -1]
        assert torch.allclose(logits, expected, atol=2e-3)
    assert sum(read for _, read in results) < sum(map(len, prompts)) * 0.6


async def test_greedy_text_is_what_transformers_writes(small, plain):
    prompt = small.chat.prompt(said("Name three colours."))
    written = []

    def step(logits):
        written.append(int(logits.argmax()))
        return written[-1:] if len(written) < 4 else []

    await small.engine.run(prompt, step)
    expected = plain.generate(torch.tensor([prompt]), max_new_tokens=4, do_sample=False)
    assert written == expected[0, len(prompt) :].tolist()


async def test_a_cancelled_job_stops(small):
    steps, started = [], threading.Event()

    def endless(_):
        steps.append(started.set())
        return [100]

    task = asyncio.create_task(small.engine.run([1, 2, 3], endless))
    await asyncio.to_thread(started.wait)
    task.cancel()
    await logits_after(small.engine, [4, 5])
    count = len(steps)
    await logits_after(small.engine, [6, 7])
    assert len(steps) == count


async def test_one_failing_job_leaves_the_others_alone(small):
    failed, fine = await asyncio.gather(
        small.engine.run([1, 2], lambda _: 1 / 0),
        logits_after(small.engine, [1, 3]),
        return_exceptions=True,
    )
    assert isinstance(failed, ModelError)
    assert fine[0].isfinite().all()


def test_a_slot_always_holds_the_prefix_that_it_was_found_for():
    rng, prefixes, holds = random.Random(1), Prefixes(12), {}
    for _ in range(3000):
        tokens = rng.choices(range(3), k=rng.randint(1, 12))
        found = prefixes.find(tokens)
        assert [holds[slot] for slot in found] == [tokens[: i + 1] for i in range(len(found))]
        slots = prefixes.add(tokens)
        assert slots[: len(found)] == found
        assert len(set(slots)) == len(tokens) and max(slots) < 12
        holds |= {slot: tokens[: i + 1] for i, slot in enumerate(slots)}


@pytest.mark.skipif(
    "fbgemm" not in torch.backends.quantized.supported_engines, reason="needs an x86 processor"
)
def test_eight_bit_layers_keep_small_activations_beside_an_outlier():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(1024, 256))
    inputs = torch.randn(8, 1024)
    inputs[:, 5] = 100
    with torch.no_grad():
        model[0].weight[:, 5] = 0
        expected = model(inputs)
        int8.quantize(model, threading.Event())
        assert (model(inputs) - expected).norm() / expected.norm() < 0.05
        assert torch.allclose(model(inputs)[:1], model(inputs[:1]), atol=0.02)
