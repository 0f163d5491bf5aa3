"""A run's page in Chromium, opened from its file as a reader would open it."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

SCREENS = {"small phone": (320, 568), "phone": (390, 844), "tablet": (768, 1024), "desktop": (1280, 800)}
# A cell is in sight if it is drawn, lies within the screen's width, and holds its text.
HIDDEN_CELLS = """width => [...document.querySelectorAll('tbody td:not(:empty), td small')].filter(cell => {
    const box = cell.getBoundingClientRect();
    return !box.width || box.left < 0 || box.right > width || cell.scrollWidth > cell.clientWidth + 1;
}).map(cell => `${cell.closest('figure').id}: ${cell.textContent}`)"""
UNNAMED_CELLS = """() => [...document.querySelectorAll('td.paper:not(:empty)')].filter(cell =>
    !cell.closest('table').tHead.offsetHeight
    && !getComputedStyle(cell, '::before').content.includes('(paper')
).length"""


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "install Chromium, or name it as CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a page. Anything that it fetches, and any breach of its policy, fails the test."""
    pages, trouble = [], []

    def open_page(folder, screen):
        (width, height), touch = SCREENS[screen], screen != "desktop"
        size, address = {"width": width, "height": height}, (folder / "index.html").as_uri()
        pages.append(page := browser.new_page(viewport=size, has_touch=touch, is_mobile=touch, offline=True))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda request: request.url != address and trouble.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble


def press(locator):
    locator.tap() if locator.page.evaluate("navigator.maxTouchPoints") else locator.click()


def out_of_sight(page):
    width = page.viewport_size["width"]
    sideways = ["the page scrolls sideways"] * (page.evaluate("document.documentElement.scrollWidth") > width)
    unnamed = ["a published value is not called the paper's"] * bool(page.evaluate(UNNAMED_CELLS))
    return sideways + unnamed + page.evaluate(HIDDEN_CELLS, width)


def broken_links(page):
    ids = set(page.eval_on_selector_all("[id]", "all => all.map(each => each.id)"))
    links = map(urlsplit, page.eval_on_selector_all("a", "all => all.map(each => each.href)"))
    return [
        link.geturl()
        for link in links
        if not Path.from_uri(link._replace(fragment="").geturl()).is_file()
        or (link.fragment and link.fragment not in ids)
    ]


def enlargement(page):
    """How many times wider the first figure gets."""
    image = page.locator("img").first
    before = image.bounding_box()["width"]
    press(image)
    return image.bounding_box()["width"] / before


def test_every_link_leads_somewhere(run, visit):
    page = visit(run, "desktop")
    assert not broken_links(page)
    assert page.locator("figure").count() == len([*run.glob("tables/*.csv"), *run.glob("*/*.png")])


@pytest.mark.parametrize("screen", SCREENS)
def test_every_value_and_interval_is_in_sight(run, visit, screen):
    page = visit(run, screen)
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    assert not out_of_sight(page)


@pytest.mark.parametrize("screen", ["phone", "desktop"])
def test_the_contents_stay_at_hand(made_up, visit, screen):
    page = visit(made_up, screen)
    for link, item in zip(page.locator("#contents li a").all(), page.locator("figure").all(), strict=True):
        if screen == "phone":
            expect(shortcut := page.locator(".bar a").first).to_be_in_viewport()
            press(shortcut)
        expect(page.locator("#contents")).to_be_in_viewport()
        press(link)
        expect(item.locator("figcaption")).to_be_in_viewport(ratio=1)
        expect(page.locator("#contents")).to_be_visible(visible=screen == "desktop")


def test_closing_the_contents_keeps_the_readers_place(made_up, visit):
    page = visit(made_up, "phone")
    page.evaluate("scrollTo(0, 3000)")
    for link in (page.locator(".bar a").first, page.locator("#contents .close")):
        box = link.bounding_box()  # a locator's own tap might scroll
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
        page.wait_for_url("**#" + link.get_attribute("href")[1:])
    expect(page.locator("#contents")).to_be_hidden()
    assert page.evaluate("scrollY") == 3000


@pytest.mark.parametrize(("screen", "least"), [("phone", 2), ("desktop", 1.3)])
def test_a_figure_can_be_enlarged_and_closed(made_up, visit, screen, least):
    page = visit(made_up, screen)
    assert enlargement(page) > least
    press(page.locator(":popover-open .close"))
    expect(page.locator(":popover-open")).to_have_count(0)


@pytest.mark.parametrize("screen", ["phone", "desktop"])
def test_a_term_is_explained_where_it_stands(made_up, visit, screen):
    page = visit(made_up, screen)
    press(term := page.locator("#tables-qin2019_table2 .term", has_text="EER"))
    expect(entry := page.locator(":popover-open")).to_contain_text("equal error rate")
    expect(entry).to_be_in_viewport(ratio=1)
    expect(term).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(entry).to_have_count(0)


def test_a_spoilt_page_is_caught(made_up, visit, tmp_path):
    folder = shutil.copytree(made_up, tmp_path / "run")
    (folder / "tables/verdicts_claims.tex").unlink()
    text = (folder / "index.html").read_text(encoding="utf-8")
    text = text.replace('id="key"', "").replace("@container", "@nothing").replace("56rem", "0rem")
    (folder / "index.html").write_text(text, encoding="utf-8")
    page = visit(folder, "phone")
    assert {link.rpartition("/")[2] for link in broken_links(page)} == {
        "verdicts_claims.tex",
        "index.html#key",
    }
    assert "tables-verdicts_claims: 1.18" in out_of_sight(page)
    assert enlargement(page) < 2
    page.add_style_tag(content=".table { overflow: visible; }")
    assert "the page scrolls sideways" in out_of_sight(page)
