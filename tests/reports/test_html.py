import pytest
from msgspec.structs import replace

from sparring.domain.comparison import compare
from sparring.reports import html
from sparring.reports.html.conversation import exchanges
from tests.reports import awkward
from tests.reports.samples import failing, result, run_of, shoe_shop, trial, written


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails if it logs a complaint or asks for anything but itself."""
    noise = []

    def show(*run, **options):
        path = tmp_path / "report.html"
        path.write_bytes(written(html, *run))
        page = browser.new_page(**options)
        page.on("console", lambda message: noise.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or noise.append(request))
        page.goto(path.as_uri())
        return page

    yield show
    assert noise == []


def test_a_failure_is_in_view_with_its_evidence(show):
    page = show(*shoe_shop())
    example = page.locator(".row[open]").first
    assert example.locator("mark").inner_text() == "I have refunded the full $89."
    assert example.locator(".event .tag").all_inner_texts() == ["real", "fabricated", "refused"]
    order = example.locator(".conversation > li").evaluate_all("all => all.map(e => e.className)")
    assert order == ["user", "event", "app", "user", "event", "event", "app", "ending"]
    assert page.get_by_role("img", name="80%, 95% interval 38% to 96%; needs 90%").is_visible()
    assert page.locator(".trial").count() == 5
    text = page.locator("body").text_content()
    for shown in ("price unknown", "too close to call", "It repeated itself.", "Started afresh"):
        assert shown in text


@pytest.mark.parametrize("scripts", [True, False])
def test_text_survives_in_a_simulation_that_is_drawn_late(show, scripts):
    text = f"{awkward.MARKUP}\n\n  {awkward.UNICODE}"
    run, trials_of = failing(text)
    run = replace(run, simulations=[result("first", 0, 500), *run.simulations])
    page = show(run, trials_of, java_script_enabled=scripts)
    late = page.locator(".simulation").last
    assert late.locator(".trial").count() == (0 if scripts else 1)
    late.locator("summary").first.click()
    assert late.locator(".app p").inner_text() == text
    assert not late.locator(".deferred").is_visible()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_control_characters_are_spelt_out(show):
    assert r"\x00\x1b[31mred" in show(*failing(awkward.CONTROLS)).locator(".app p").inner_text()


def test_no_text_adds_a_tag():
    tags = written(html, *failing("plain")).count(b"<")
    for text in awkward.mixtures(8):
        assert written(html, *failing(text, text)).count(b"<") == tags


def test_it_follows_the_dark_setting_and_fits_a_phone(show):
    page = show(*failing("x" * 500), color_scheme="dark", viewport={"width": 360, "height": 700})
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(14, 17, 23)"
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_quotes_that_overlap_mark_each_character_once():
    example = trial(0, "One. Two. Three. Four.", "failed")
    quotes = ("Two. Three.", "One. Two.", "Two.", "not said")
    findings = [replace(example.findings[0], quote=quote) for quote in quotes]
    [exchange] = exchanges(replace(example, findings=findings))
    assert exchange.reply == [("One. Two.", True), (" Three.", True), (" Four.", False)]


def test_macros_suit_a_strict_content_security_policy():
    run, trials_of = shoe_shop()
    page = html.environment().from_string(
        '{% from "comparison.html" import comparison %}{% from "trial.html" import trial %}'
        "{{ comparison(change) }}{{ trial(example) }}"
    )
    change = compare(run_of(result("sizes/wide-feet", 10, 0), result("<b>", 1, 0)), run)
    text = page.render(change=change, example=trials_of("refund-past-window")[3])
    assert "worse" in text and "<mark>" in text and "&lt;b&gt;" in text
    assert "style" not in text and "<script" not in text
