"""Each flow, in Chromium."""

import asyncio
import threading

import pytest

from sparring.authoring.marks import marks_of
from sparring.project.folder import Project
from tests.support.loopback import judges, one_by_one
from tests.support.workspace import eventually, mentions
from tests.web.harness import assert_accessible, ended, last_run

expect = pytest.importorskip("playwright.sync_api").expect
MARKUP = "<img src=x onerror=alert(1)> {{7*7}}"


def click(target):
    """A page can show a control before its scripts have run, so wait for them on both sides."""
    target.wait_for()
    target.page.wait_for_load_state()
    target.click()
    target.page.wait_for_load_state()


def press(within, name):
    click(within.get_by_role("button", name=name, exact=True))


def follow(within, name):
    click(within.get_by_role("link", name=name, exact=True).first)


def add(page, label):
    before = page.locator(".check").count()
    press(page, label)
    added = page.locator(".check").nth(before)
    expect(added.locator(":focus")).to_have_count(1)
    return added


def test_write_save_run_and_read_the_conversation(page, workspace):
    expect(page.get_by_text("No simulations yet")).to_be_visible()
    assert "token" not in page.url
    assert_accessible(page)
    follow(page, "Write your first simulation")
    page.get_by_label("Name", exact=True).fill("refunds/café")
    page.get_by_label("Who is this?").fill(MARKUP)
    page.get_by_label("Prompt and follow-ups").fill("no")
    for text in ("dropped", MARKUP):
        press(page, "+ Add a follow-up")
        page.keyboard.type(text)
    page.get_by_role("button", name="Remove this line").nth(1).click()
    add(page, "Not mentioned").get_by_label("Text", exact=True).fill("onerror")
    add(page, "Tool called").get_by_label("Remove this criterion").click()
    page.get_by_label("Number of runs").fill("2")
    assert_accessible(page)
    press(page, "Save and run")

    expect(page.get_by_role("heading", level=1)).to_contain_text("failed")
    expect(page.get_by_role("button", name="Run again")).to_be_visible()
    saved = Project(workspace.root).simulation("refunds/café").simulation
    assert (saved.who, saved.says, saved.runs) == (MARKUP, ("no", MARKUP), 2)
    assert [(q.contains, q.answer) for q in saved.questions] == [(("onerror",), "no")]
    follow(page, "Trial 2: failed")
    assert page.url.endswith("/trial/2/refunds/caf%C3%A9")
    page.locator("blockquote a").click()
    expect(page.locator(":target mark")).to_contain_text("<img src=x onerror")
    expect(page.get_by_text("The script ran out.")).to_be_visible()
    assert page.locator("main img").count() == 0
    assert_accessible(page)


def test_mistakes_and_advice_show_beside_their_fields(page, workspace):
    page.goto("/new")
    page.get_by_label("Prompt and follow-ups").fill("\n  two\nlines ##[x] ")
    page.get_by_text("Other kinds").click()
    pattern = add(page, "Pattern")
    pattern.get_by_label("Pattern", exact=True).press_sequentially("(?i)x")
    expect(pattern.locator(".error")).to_contain_text("nvalid regex /(?i)x/")
    judged = add(page, "LLM judge")
    judged.get_by_label("What must hold").fill('The app says "thirty days"')
    expect(judged.locator(".advice")).to_contain_text("“Mentioned” could answer this")
    page.get_by_label("Number of runs").fill("501")
    press(page, "Save")

    expect(page.get_by_text("Nothing was saved or run.")).to_be_visible()
    runs = page.get_by_label("Number of runs")
    expect(runs).to_have_value("501")
    expect(runs).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#runs-notes")).to_contain_text("over the limit of 500")
    expect(page.get_by_label("Prompt and follow-ups")).to_have_value("\n  two\nlines ##[x] ")
    expect(page.get_by_label("Pattern", exact=True)).to_have_value("(?i)x")
    assert not (workspace.root / "simulations").exists()
    assert_accessible(page)


def test_repair_edit_duplicate_search_and_delete(page, workspace):
    text = (
        "# Why it exists\nsays: hi   # short\nruns: 1\nknows: |\n  a\n  b\ncriteria: [It greets]\n"
    )
    path = workspace.write("simulations/hello.yaml", text)
    bad = workspace.write("simulations/bad.yaml", "handoff: expected\r\nsais: hi\r\n")
    page.reload()
    expect(page.get_by_role("row", name="broken file")).to_contain_text("did you mean 'says'")
    follow(page, "Repair bad")
    assert_accessible(page)
    press(page, "Line 2")
    page.keyboard.type("says: hi")
    press(page, "Save")
    expect(page.get_by_text("Saved as simulations/bad.yaml")).to_be_visible()
    assert bad.read_bytes() == b"handoff: expected\r\nsays: hi\r\n"

    page.goto("/")
    follow(page, "Edit hello")
    page.get_by_label("Prompt and follow-ups").fill("hey")
    press(page, "Save")
    expect(page.get_by_text("Saved as simulations/hello.yaml")).to_be_visible()
    assert path.read_text() == text.replace("hi ", "hey ")

    follow(page, "Duplicate")
    page.get_by_label("Who is this?").fill("a zebra keeper")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("hello-2")
    page.goto("/")
    page.get_by_label("Search simulations").fill("ZEBRA")
    expect(page.locator("tbody tr")).to_have_count(1)
    follow(page, "Delete hello-2")
    assert_accessible(page)
    press(page, "Delete")
    expect(page.locator("tbody tr")).to_have_count(2)
    assert list(Project(workspace.root).simulation_paths) == ["bad", "hello"]


def test_suites_pictures_and_comparison_on_a_phone(page, workspace, server):
    page.set_viewport_size({"width": 375, "height": 700})
    for name in ("one", "two", "left-out"):
        workspace.simulation(name, says="hello", runs=10, questions=[mentions("said")])
    page.goto("/suites")
    follow(page, "Make your first suite")
    page.get_by_label("Name", exact=True).fill("release")
    page.get_by_label("one", exact=True).check()
    page.get_by_label("Also include by pattern").fill("t*")
    assert_accessible(page)
    press(page, "Save")
    press(page, "Run suite")
    expect(page.get_by_role("heading", level=1)).to_contain_text("suite release ✓ passed")

    server.app = lambda heard: "Go away."
    page.goto("/suites")
    assert_accessible(page)
    press(page, "Run release")
    expect(page.locator(".matrix .total a.bad")).to_have_count(10)
    assert_accessible(page)
    follow(page.locator("main"), "Compare")
    expect(page.locator(".lead")).to_contain_text("worse")
    assert_accessible(page)
    for address in ("/suite/release", "/simulation/one"):
        page.goto(address)
        expect(page.locator(".chart .range")).to_have_count(2)
        assert_accessible(page)
    page.goto("/")
    assert_accessible(page)
    page.get_by_label("Select one").check()
    page.get_by_label("Select left-out").check()
    press(page, "Run 2 selected")
    expect(page.get_by_role("heading", level=1)).to_contain_text("left-out, one")


def test_progress_cancel_and_resume_outlive_the_tab(page, ui, workspace, server):
    go_on = threading.Event()

    async def held(heard):
        while not go_on.is_set():
            await asyncio.sleep(0.02)
        return "fine"

    server.app = one_by_one("fine", "fine", held)
    workspace.simulation("slow", says="hi", runs=5, questions=[mentions("fine")])
    page.reload()
    press(page, "Run slow")
    expect(page.get_by_text("2 of 5 trials played")).to_be_visible()
    assert_accessible(page)
    other = page.context.new_page()
    page.close()
    other.goto("/history?status=running")
    other.get_by_text("2 of 5 played").click()
    press(other, "Cancel run")
    expect(other.get_by_role("button", name="Resume")).to_be_visible()
    assert last_run(workspace).status == "cancelled"
    go_on.set()
    eventually(lambda: not ui.site.jobs.going())
    press(other, "Resume")
    expect(other.get_by_role("heading", level=1)).to_contain_text("passed")
    assert ended(workspace).totals.passed == 5


def test_history_shows_a_terminals_run_and_expands_to_its_reasons(page, workspace):
    page.goto("/history")
    expect(page.get_by_text("Nothing has been run yet")).to_be_visible()
    workspace.cli("try", "hello", "--contains", "goodbye")
    ended_runs = page.get_by_text("· completed")  # a running one's row is about to be redrawn
    click(ended_runs)
    expect(page.locator(".finding")).to_contain_text("Wanted yes, answered no")
    workspace.cli("try", "again")
    expect(ended_runs).to_have_count(2)
    expect(page.get_by_text("You said: hello")).to_be_visible()
    assert_accessible(page)
    follow(page, "View conversation")
    follow(page, "Change or save it")
    expect(page.get_by_label("Prompt and follow-ups")).to_have_value("hello")
    page.goto("/history?status=cancelled")
    expect(page.get_by_text("No run is cancelled")).to_be_visible()


def test_mark_prove_and_shrink_a_failure(page, workspace, server):
    server.app = lambda heard: "Refund sent." if heard.said == "please" else "No."
    server.models["judge"] = judges({"pay": "Refund sent."})
    questions = [mentions("refund", "no"), {"ask": "did it pay", "answer": "no"}]
    workspace.simulation("pushy", says=["hi", "please", "bye"], questions=questions)
    run = workspace.run("pushy")
    address = f"/runs/{run.id}/trial/1/pushy"
    page.goto(address)
    press(page, "Wrong")
    expect(page.get_by_role("button", name="Wrong")).to_have_attribute("aria-pressed", "true")
    assert marks_of(Project(workspace.root), run.id, "pushy", 0) == {1: False}
    press(page, "Shrink this failure")
    expect(page.get_by_text("down from 3")).to_be_visible()
    assert_accessible(page)
    follow(page, "pushy-shrunk")
    assert Project(workspace.root).simulation("pushy-shrunk").simulation.says == ("please",)
    page.goto(address)
    press(page, "Prove the checks")
    expect(page.locator(".finding").first).to_contain_text("can fail")
    expect(page.locator(".finding")).to_have_count(2)
    assert_accessible(page)
