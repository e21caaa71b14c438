import itertools
from xml.etree import ElementTree

import pytest

from sparring.domain.changes import OVERALL
from sparring.domain.outcome import exit_code
from sparring.reports import junit
from tests.reports import awkward
from tests.reports.samples import failing, result, run_of, shoe_shop, written


def parsed(*run):
    return ElementTree.fromstring(written(junit, *run))


def test_a_case_for_each_simulation():
    suite = parsed(*shoe_shop()).find("testsuite")
    assert {case.get("name"): case[0].tag for case in suite.iter("testcase")} == {
        "shipping": "system-out",
        "refund-past-window": "failure",
        "sizes/wide-feet": "skipped",
        "order-status": "error",
    }
    assert [suite.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("4111")
    for shown in ("I have refunded the full $89.", "38% to 96%", "pass^2 60%", "[fabricated]"):
        assert shown in suite.find("testcase/failure").text


def test_it_is_red_exactly_when_the_exit_code_is_not_zero():
    kinds = [
        result("passes", 1, 0),
        result("fails", 0, 1),
        result("errs", 0, 0, error=1),
        result("untold", 1, 0, untold=True),
        result("broken", 0, 0, error=1, broken=True),
        result("quarantined", 0, 1, quarantine="flaky", gates=False),
        result("did not come up", 0, 0, outcome="inconclusive", gates=False),
        result("unplayed", 1, 0, outcome="inconclusive", unplayed=4),
    ]
    settings = [
        {},
        {"strict": True},
        {"status": "cancelled"},
        {"status": "failed", "error": "the disk is full"},
        *({"baseline": "1", "regressions": worse} for worse in ([], ["fails"], [OVERALL])),
    ]
    selections = [(), *itertools.combinations(kinds, 1), *itertools.combinations(kinds, 2)]
    for selection, fields in itertools.product(selections, settings):
        run = run_of(*selection, **fields)
        root = parsed(run)
        red = len(root.findall(".//failure") + root.findall(".//error"))
        assert bool(red) == bool(exit_code(run))
        assert red == int(root.get("failures")) + int(root.get("errors"))


@pytest.mark.parametrize("text", [awkward.MARKUP, awkward.MARKDOWN, awkward.UNICODE])
def test_text_survives(text):
    failure = parsed(*failing(text, name=text)).find(".//failure")
    assert failure.get("message") == text
    assert f"1 app   | {text}" in failure.text


def test_what_xml_forbids_is_spelt_out():
    assert r"\x1b[31mred\x07\ufffe" in parsed(*failing(awkward.CONTROLS)).find(".//failure").text
    for text in awkward.mixtures(100):
        assert len(parsed(*failing(text, name=text)).findall(".//testcase")) == 1


def test_a_huge_reply_stays_within_what_parsers_take():
    failure = parsed(*failing("👟" * 1_200_000)).find(".//failure")
    assert len(failure.text.encode()) < 10_000_000
    assert "characters left out" in failure.text
