"""JUnit XML: a test case for each simulation, red exactly when it makes the run exit non-zero."""

from collections import Counter
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement, tostring
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from sparring.domain.card import trial_card
from sparring.domain.results import Run, SimulationResult
from sparring.domain.wording import count, describe_spend, printable, remarks
from sparring.reports import phrases
from sparring.reports.examples import TrialsOf, clipped, examples
from sparring.reports.gating import Mark, mark, run_mark

LONGEST_TEXT = 1_000_000
"""In characters. libxml2, which many CI systems use, refuses a text of 10 MB."""
LONGEST_MESSAGE = 1_000


def write(run: Run, trials_of: TrialsOf, out: BinaryIO) -> None:
    marks = [mark(result, run) for result in run.simulations]
    whole = run_mark(run)
    totals = _totals([*marks, whole] if whole else marks, run)
    xml = XMLGenerator(out, "utf-8")
    xml.startDocument()
    xml.startElement("testsuites", AttributesImpl(totals))
    xml.startElement("testsuite", AttributesImpl(totals | {"timestamp": run.started[:19]}))
    for result, its_mark in zip(run.simulations, marks, strict=True):
        _emit(_simulation_case(result, its_mark, trials_of), out)
    if whole:
        _emit(_case("(run)", whole, whole.reason), out)
    about = [phrases.about(run), f"Models: {describe_spend(run.usage)}", *run.notes]
    _emit(_holding(Element("system-out"), "\n".join(about)), out)
    xml.endElement("testsuite")
    xml.endElement("testsuites")
    xml.endDocument()


def _totals(marks: list[Mark], run: Run) -> dict[str, str]:
    kinds = Counter(each.kind for each in marks)
    return {
        "name": "sparring",
        "tests": str(len(marks)),
        "failures": str(kinds["failure"]),
        "errors": str(kinds["error"]),
        "skipped": str(kinds["skipped"]),
        "time": f"{run.seconds:.3f}",
    }


def _simulation_case(result: SimulationResult, its_mark: Mark, trials_of: TrialsOf) -> Element:
    summary = [result.who, *phrases.summary(result), *remarks(result)]
    paragraphs = ["\n".join(line for line in summary if line)]
    for cause, trial in examples(result, trials_of):
        paragraphs.append(f"{count(cause.count, 'trial')}, {cause.outcome}: {cause.reason}")
        if trial:
            paragraphs.append(
                clipped(trial_card(result, trial), LONGEST_TEXT // len(result.causes))
            )
    case = _case(result.name, its_mark, "\n\n".join(paragraphs))
    case.set("time", f"{sum(trial.seconds for trial in trials_of(result.name)):.3f}")
    if result.path:
        case.set("file", _legal(result.path))
    return case


def _case(name: str, its_mark: Mark, details: str) -> Element:
    case = Element("testcase", classname="sparring", name=_legal(name))
    if its_mark.kind == "passed":
        _holding(SubElement(case, "system-out"), details)
    else:
        message = _legal(clipped(its_mark.reason, LONGEST_MESSAGE))
        _holding(SubElement(case, its_mark.kind, message=message), details)
    return case


def _holding(element: Element, text: str) -> Element:
    element.text = clipped(_legal(text), 2 * LONGEST_TEXT)
    return element


def _legal(text: str) -> str:
    """XML cannot hold control characters or these two, even escaped."""
    return printable(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def _emit(element: Element, out: BinaryIO) -> None:
    out.write(b"\n" + tostring(element, encoding="utf-8"))
