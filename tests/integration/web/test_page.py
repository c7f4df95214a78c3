"""The page of a real `deltos serve`, in Chromium."""

import json
from pathlib import Path

import pytest
from lxml import html
from playwright.sync_api import expect, sync_playwright

from support.processes import require_executable
from support.texts import DECREE, ILIAD

GAP = "ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ"
ATTACK = '=1+1 <script>alert("x")</script> <img src=x onerror=alert(1)>'
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
_OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=60_000)  # Only prevents a broken test from hanging.


@pytest.fixture(scope="module")
def browser():
    path = require_executable("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE_FLAGS)


@pytest.fixture
def page(request, browser, server):
    """No script may fail, open a dialog, break the page's policy, or call another host."""
    context = browser.new_context(**getattr(request, "param", {}))
    page, violations = context.new_page(), []

    def record_violation(violation, is_allowed=False):
        if not is_allowed:
            violations.append(violation)

    page.on("pageerror", record_violation)
    page.on("dialog", lambda dialog: (record_violation(dialog.message), dialog.dismiss()))
    page.on(
        "console",
        lambda message: record_violation(message.text, message.text.startswith("Failed to load")),
    )
    page.on(
        "request",
        lambda request: record_violation(request.url, request.url.startswith(f"{server.site}/")),
    )
    page.on(
        "request",
        lambda request: record_violation(request.headers, not request.headers.get("referer")),
    )
    page.goto(server.link)
    yield page
    context.close()
    assert not violations


def submit_task(page, task, text, word=None):
    page.get_by_role("radio", name=task).check()
    page.get_by_role("textbox", name="Text").fill(text)
    if word is not None:
        page.get_by_role("combobox", name="Word").fill(word)
    page.locator("#run").click()


def wait_for_result(page):
    expect(page.get_by_role("status")).to_have_text("Done.")
    return page.get_by_role("region", name="Result")


def download_result(page, label):
    with page.expect_download() as download_info:
        page.get_by_role("button", name=label).click()
    return download_info.value.suggested_filename, Path(download_info.value.path()).read_text()


def test_page_logs_in_by_link_and_annotates_by_keyboard(page, server, local_client):
    assert page.url == f"{server.site}/"
    page.reload()
    expect(page.get_by_role("textbox", name="Text")).to_be_focused()
    page.keyboard.insert_text(ILIAD)
    page.keyboard.press("Control+Enter")
    document = local_client.annotate(ILIAD)
    expect(wait_for_result(page).locator(".form")).to_have_text([t.form for t in document.tokens])
    expect(page.locator(".form").first).to_have_css("font-size", "18px")
    page.keyboard.insert_text(" χαῖρε")  # A download matches the displayed result.
    for _ in range(5):
        page.keyboard.press("Tab")
    with page.expect_download() as download_info:
        page.keyboard.press("Enter")
    assert Path(download_info.value.path()).read_text() == document.to_conllu()
    assert download_result(page, "AGDT XML") == ("annotation.xml", document.to_agdt())
    assert download_result(page, "Universal") == ("annotation.ud.conllu", document.to_ud())
    page.get_by_role("textbox", name="Text").press("Shift+Tab")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#run")).to_have_text("Restore")


def test_page_renders_part_of_a_long_text_and_downloads_all(page):
    submit_task(page, "Annotate", "χαῖρε, ὦ φίλε. " * 70)
    expect(wait_for_result(page).locator(".tree")).to_have_count(50)
    assert len(json.loads(download_result(page, "JSON")[1])["sentences"]) == 70
    page.get_by_role("button", name="Draw more").click()
    expect(page.locator(".tree")).to_have_count(70)
    expect(page.get_by_role("button", name="Draw more")).to_be_hidden()


def test_page_restores_a_gap(page, local_client):
    submit_task(page, "Restore", GAP)
    expect(wait_for_result(page).locator(".restored")).to_have_text("[υλῇ]")
    assert download_result(page, "JSON") == (
        "restoration.json",
        f"{local_client.restore(GAP).to_json()}\n",
    )


def test_page_attributes_an_inscription(page, local_client):
    page.get_by_role("radio", name="Attribute").check()
    page.get_by_label("Kind").select_option("inscription")
    page.get_by_label("Show which words count").check()
    submit_task(page, "Attribute", DECREE)
    attribution = local_client.attribute(DECREE, kind="inscription", saliency=True)
    expect(wait_for_result(page).get_by_role("rowheader").first).to_have_text(
        f"1. {attribution.places[0].name}"
    )
    expect(page.get_by_role("img", name="The places on a map")).to_be_visible()
    expect(page.locator(".weight-10").first).to_have_css(
        "background-color", "rgba(230, 159, 0, 0.65)"
    )
    assert download_result(page, "HTML") == ("attribution.html", f"{attribution.to_html()}\n")


def test_page_looks_up_senses(page, local_client):
    submit_task(page, "Senses", "", "κοσμου")
    expect(wait_for_result(page).get_by_role("heading").first).to_have_text("The senses of κόσμος")
    expect(page.locator("#lemmas option")).to_have_count(len(local_client.fitted_lemmas()))
    assert json.loads(download_result(page, "JSON")[1])["lemma"] == "κόσμος"
    submit_task(page, "Senses", "ὁ κόσμος ἐξ οὐρανοῦ. τὸν κόσμον τῆς γυναικός", "κόσμος")
    expect(wait_for_result(page).locator(".usages tr")).to_have_count(2)


def test_page_escapes_markup_and_formulas(page):
    for task, word in (("Annotate", None), ("Restore", None), ("Senses", "κόσμος")):
        submit_task(
            page, task, f"τῇ βο[...] κόσμος {ATTACK} κόσμος" if word else f"{ATTACK} {GAP}", word
        )
        expected_text = "=1+1 <script>" if word else ATTACK
        expect(wait_for_result(page)).to_contain_text(expected_text)
        assert not page.locator("#result script, #result img").count()
        saved = html.fromstring(download_result(page, "HTML")[1])
        assert expected_text in saved.text_content()
        assert not saved.xpath("//script | //img")
    page.get_by_role("radio", name="Attribute").check()
    page.get_by_label("Show which words count").check()
    submit_task(page, "Attribute", f"ἔδοξεν τῇ βουλῇ {ATTACK} καὶ τῷ δήμῳ")
    expect(wait_for_result(page)).to_contain_text(ATTACK)
    submit_task(page, "Senses", "", "<img/src=x/onerror=alert(1)>")
    expect(page.get_by_role("alert")).to_contain_text("<img/src=x/onerror=alert(1)> is not")
    assert not page.locator("img").count()


def test_page_shows_each_service_error(page):
    for task, text, word, expected_message in [
        ("Annotate", " ", None, "There is no text"),
        ("Annotate", "no Greek", None, "The text has no Greek letters"),
        ("Restore", ILIAD, None, "gap"),
        ("Attribute", "123", None, "The text has no Greek letters"),
        ("Senses", "", "", "There is no word"),
        ("Senses", "", "τράπεζα", "τράπεζα is not among the fitted lemmas"),
    ]:
        submit_task(page, task, text, word)
        expect(page.get_by_role("alert")).to_contain_text(expected_message)
        expect(page.get_by_role("region", name="Result")).to_be_hidden()
    page.context.set_offline(True)
    submit_task(page, "Annotate", ILIAD)
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    page.context.set_offline(False)
    submit_task(page, "Annotate", ILIAD)
    expect(wait_for_result(page)).to_be_visible()
    expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()


def test_page_prompts_for_the_token_without_a_key(page, server):
    page.evaluate("sessionStorage.clear()")
    page.reload()
    submit_task(page, "Annotate", ILIAD)
    expect(page.get_by_role("alert")).to_contain_text("needs its token")
    for token in ("guess", server.token):
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.insert_text(token)
        page.keyboard.press("Enter")
        if token == "guess":
            expect(page.get_by_role("alert")).to_contain_text("rejected the token")
    expect(wait_for_result(page).locator(".tree")).to_be_visible()


@pytest.mark.parametrize("page", [PHONE], indirect=True, ids=["phone"])
def test_page_examples_fit_a_phone_viewport(page):
    for task in ("Annotate", "Restore", "Attribute", "Senses"):
        page.get_by_role("radio", name=task).tap()
        page.get_by_role("button", name="Try an example").tap()
        expect(wait_for_result(page).locator("svg, table").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
