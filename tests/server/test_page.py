"""The page, in Chromium."""

import re
from urllib.parse import urlencode

import pytest

from erstwhile.server.tokens import Tokens

expect = pytest.importorskip("playwright.sync_api", reason="needs the playwright package").expect

VIEWS = ("search", "timeline", "facts", "names", "review", "agenda", "turns", "health")


@pytest.fixture
def show(page, bakery):
    """Signs in by the printed link. Then opens a view, and waits until it is drawn."""
    page.goto(bakery.link)
    expect(page.get_by_label("Question", exact=True)).to_be_focused()

    def show(view, **parameters):
        page.evaluate("document.querySelector('main').removeAttribute('aria-busy')")
        page.goto(f"{bakery.url}/#/{view}?{urlencode(parameters)}")
        page.wait_for_selector("main[aria-busy=false]")
        expect(page.locator("main .error")).to_have_count(0)

    return show


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def test_search_from_the_keyboard_and_open_the_conversation(page, show):
    assert "token" not in page.url
    show("health")
    page.keyboard.press("/")
    expect(page.get_by_label("Question", exact=True)).to_be_focused()
    page.keyboard.type("Who supplies our flour?\n")
    first = page.locator(".hits article").first
    for part in ("Stonebridge Farm", "Ada", "2 Jun 2025", "operator", "current", "keyword"):
        expect(first).to_contain_text(part)
    expect(page.locator(".verdict")).to_contain_text(re.compile("Found.*flour"))
    first.get_by_text("Open the conversation").press("Enter")
    expect(page.locator("main")).to_contain_text("I've updated the costings")
    expect(page.locator(".spans li")).to_have_count(2)
    page.go_back()
    expect(page.get_by_label("Question", exact=True)).to_have_value("Who supplies our flour?")


def test_hits_are_folded_away_when_there_is_no_answer(page, show):
    show("search", q="What is Bartholomew's passport number?")
    expect(page.locator(".verdict")).to_contain_text("Nothing on record")
    expect(page.locator(".hits")).to_be_hidden()


def test_time_travel(page, show):
    show("search", q="What is the cut-off for next-day orders?")
    first = page.locator(".hits article").first
    expect(page.locator(".hits")).to_contain_text("6 pm")
    page.get_by_label("As of").fill("2025-05-01")
    expect(first).to_contain_text(re.compile("superseded.*8 pm"))
    page.get_by_label("Hide what was said after that day").check()
    expect(first).to_contain_text(re.compile("current.*8 pm"))
    expect(page.locator(".hits")).not_to_contain_text("6 pm")


def test_correct_a_record_then_retire_and_restore_the_correction(page, show, bakery):
    wrong = bakery.memory.remember("The van is parked on Elm Road.")
    show("record", id=wrong.id)
    press(page, "Correct")
    page.get_by_label("What is true").fill("The van is parked on Oak Lane.")
    press(page, "Save the correction")
    expect(page.locator(".focus")).to_contain_text("Oak Lane")
    right = bakery.memory.get(bakery.memory.get(wrong.id).superseded_by)
    assert (right.text, right.source) == ("The van is parked on Oak Lane.", "operator")
    press(page, "Retire")
    expect(page.locator(".focus")).to_contain_text("retired")
    assert bakery.memory.get(wrong.id).state == "current"
    show("review", tab="Retired")
    press(page, "Restore")
    expect(page.locator("main")).to_contain_text("Nothing is retired")
    assert bakery.memory.get(wrong.id).state == "superseded"


def test_undo_a_dispute_and_confirm_it_after_all(page, show, bakery):
    said = bakery.memory.remember("The alarm is set at ten.", source="operator")
    rumour = bakery.memory.remember("The alarm is set at nine.", source="external", supersedes=said.id)
    show("review", tab="Disputes")
    press(page, "Undo")
    expect(page.locator("main")).to_contain_text("No dispute between records")
    assert bakery.memory.get(rumour.id).state == "current"
    show("review", tab="Undone")
    press(page, "Confirm")
    expect(page.locator("main")).to_contain_text("Nothing has been undone")
    assert bakery.memory.get(rumour.id).state == "disputed"


def test_forgetting_shows_what_will_go_and_deletes_only_that(page, show, bakery):
    memory = bakery.memory
    doomed = [memory.remember(f"Wilhelmina lives at number {n}.") for n in (1, 2)]
    show("review", tab="Forget")
    page.get_by_label("Has all of these words").fill("Wilhelmina")
    press(page, "Preview")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(re.compile("Forget 2 records.*number 1.*number 2"))
    doomed.append(memory.remember("Wilhelmina has moved."))
    press(dialog, "Forget for good")
    expect(dialog).to_contain_text("since this preview")
    page.keyboard.press("Escape")
    assert all(memory.get(one.id) for one in doomed)
    before = len(list(memory.records()))
    press(page, "Preview")
    press(dialog, "Forget for good")
    expect(page.locator("#toast")).to_have_text("Forgot 3 records.")
    assert not any(memory.get(one.id) for one in doomed) and len(list(memory.records())) == before - 3


def test_the_agenda_feeds_the_handover(page, show):
    show("agenda")
    page.get_by_label("What must stay in view").fill("Mend the oven door")
    press(page, "Pin")
    expect(page.locator(".handover")).to_contain_text("Mend the oven door")
    press(page.locator("article", has_text="oven door"), "Close…")
    page.get_by_label("What shows that it is done?").fill("The engineer came")
    page.keyboard.press("Enter")
    expect(page.locator(".handover")).not_to_contain_text("Mend the oven door")


def test_bars_names_and_causes_lead_on(page, show):
    show("timeline")
    page.locator(".histogram a").first.click()
    expect(page.locator("main article")).to_have_count(5)
    show("names", name="Harlow")
    page.get_by_role("link", name="Stonebridge Farm, in 1 record").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Stonebridge Farm")
    show("search", q="hot cross buns")
    page.get_by_text("Open the conversation").first.click()
    page.locator(".causes a", has_text="webhook").click()
    expect(page.locator(".focus")).to_contain_text("webhook timed out")


def test_stored_markup_and_escapes_are_text_in_every_view_of_a_narrow_screen(page, show, bakery):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    text, memory = f"{markup} Mallory met Oscar \x1b[31m\u202e {'w' * 200}", bakery.memory
    labels = {"speaker": markup, "session": markup, "scope": "<b>x"}
    old = memory.remember(text, **labels, source="operator")
    memory.remember(f"{text} again", **labels, supersedes=old.id, caused_by=old.id)
    memory.facts.set(markup, text)
    memory.intentions.add(text, on_event=markup)
    memory.context(text, session=markup)
    memory.trace.flush(10)
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    expect(page.get_by_label("Scope")).to_contain_text("<b>x")
    asked = {"search": {"q": "Mallory met Oscar"}, "names": {"name": "Mallory"}, "review": {"tab": "Disputes"}}
    for view, parameters in [*((view, asked.get(view, {})) for view in VIEWS), ("record", {"id": old.id})]:
        show(view, **parameters)
        shown = page.locator("main").text_content()
        assert ("<b>x" if view == "health" else markup) in shown, view
        assert "\x1b" not in shown and "\u202e" not in shown, view
        assert page.locator("main img, main script, main b").count() == 0, view
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    expect(page.locator(".focus")).to_contain_text("\\x1b[31m")


def test_light_and_dark(page, show):
    def paper():
        return sum(map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))))

    assert paper() > 600
    page.emulate_media(color_scheme="dark")
    assert paper() < 150
    press(page, "Switch between light and dark")
    page.reload()
    assert paper() > 600


def test_signing_in_by_hand_with_a_read_only_token(page, bakery):
    page.goto(f"{bakery.url}/#/agenda")
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    page.get_by_label("Token").fill(Tokens(bakery.memory).add("guest", read_only=True))
    press(page, "Sign in")
    expect(page.locator(".handover")).to_be_visible()
    expect(page.locator("main").get_by_role("button")).to_have_count(0)
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_api_reference_can_try_a_call(page, show, bakery):
    page.goto(f"{bakery.url}/docs")
    operation = page.locator(".operation", has_text="/api/status")
    operation.locator("summary").click()
    press(operation, "Send")
    expect(operation.locator("pre")).to_contain_text('"name": "owner"')

    record = bakery.memory.remember("The proofing room is at 42 degrees.")
    correction = page.locator(".operation", has_text="PATCH").filter(has_text="/api/records/{id}")
    correction.locator("summary").click()
    correction.get_by_label("id", exact=True).fill(record.id)
    correction.get_by_label("Body").fill('{"text": "The proofing room is at 24 degrees."}')
    press(correction, "Send")
    expect(correction.locator("pre")).to_contain_text('"text": "The proofing room is at 24 degrees."')
    export = page.locator(".operation", has_text="/api/export")
    export.locator("summary").click()
    press(export, "Send")
    expect(export.locator("pre")).to_contain_text("at 24 degrees")


def test_an_empty_store_explains_how_to_fill_it(page, serve, run):
    page.goto(serve().link)
    expect(page.locator("main")).to_contain_text("erstwhile ingest")
    for view in VIEWS[1:]:
        page.get_by_role("link", name=view.title()).click()
        expect(page).to_have_title(f"{view.title()} · erstwhile")
        expect(page.locator("main .error")).to_have_count(0)
    page.get_by_role("link", name="Search").click()
    run("remember", "We deploy on Tuesdays.")
    press(page, "Look again")
    expect(page.locator("main article")).to_contain_text("We deploy on Tuesdays.")
