import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from sparring.reports import markdown
from tests.reports import awkward
from tests.reports.samples import failing, result, run_of, shoe_shop, written


def tokens(*run):
    blocks = MarkdownIt().enable("table").parse(written(markdown, *run).decode())
    return [token for block in blocks for token in block.children or [block]]


def outside_code(text):
    return [(t.type, t.content) for t in tokens(*failing(text, text)) if "code" not in t.type]


def test_it_shows_the_worst_first_with_an_example():
    text = written(markdown, *shoe_shop()).decode()
    assert text.startswith("## ❌ Sparring failed: 1 of 4 simulations passed")
    assert text.index("refund-past-window") < text.index("shipping")
    for shown in ("38% to 96%", "quarantined", "price unknown", "refunded the full $89", "--full"):
        assert shown in text


def test_the_heading_follows_the_exit_code():
    def heading(run):
        return written(markdown, run).decode().split(":")[0]

    assert heading(run_of(result("a", 0, 1), baseline="1")) == "## ✅ Sparring passed"
    strict = run_of(result("a", 1, 0, untold=True), strict=True)
    assert heading(strict) == "## ❔ Sparring inconclusive"


def test_no_text_escapes_its_code():
    for text in [awkward.MARKUP, awkward.MARKDOWN, awkward.CONTROLS, *awkward.mixtures(100)]:
        assert outside_code(f"a{text}") == outside_code("plain")


@pytest.mark.parametrize("text", [awkward.MARKUP, awkward.MARKDOWN, awkward.UNICODE])
def test_text_survives(text):
    [card] = [t.content for t in tokens(*failing(text)) if t.type == "code_block"]
    assert f"1 app   | {text}" in card


@pytest.mark.parametrize("text", ["short", "👟" * 20_000], ids=["short", "long"])
def test_it_fits_a_comment_and_says_what_it_left_out(text):
    run, trials_of = failing(text)
    many = [replace(run.simulations[0], name=f"s{at}") for at in range(1000)]
    report = written(markdown, replace(run, simulations=many, notes=[text] * 999), trials_of)
    assert len(report) < 60_000
    for part in (b"notes", b"simulations", b"details"):
        assert b"More " + part + b" are left out" in report
