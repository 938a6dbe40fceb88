"""Opens pages in headless Chromium. Import the fixtures into a conftest."""

import subprocess
from importlib.resources import files

import pytest
from playwright.sync_api import sync_playwright

_STICKING_OUT = """() => {
  const edge = document.documentElement.clientWidth + 0.5;
  const boxes = [...document.querySelectorAll("body *")]
    .filter((each) => !each.parentElement.closest(".scroll") && !each.matches("path"))
    .filter((each) => !(each.matches("svg svg") && getComputedStyle(each).overflow == "hidden"))
    .filter((each) => {
      const box = each.getBoundingClientRect();
      const card = each.parentElement.closest("section")?.getBoundingClientRect();
      return box.width && (box.right > (card?.right ?? edge) || box.left < (card?.left ?? 0));
    });
  const page = document.documentElement.scrollWidth > edge ? ["the page"] : [];
  return [...page, ...boxes.slice(0, 3).map((each) => each.outerHTML.slice(0, 80))];
}"""


@pytest.fixture(scope="module")
def chromium(program):
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser.new_context(offline=True)
        browser.close()


@pytest.fixture
def inspect_page(chromium):
    """Returns a local page's faults at the width of a phone and of a desktop."""
    axe = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")

    def inspect(path, widths=(360, 1280)):
        address, faults, page = path.resolve().as_uri(), [], chromium.new_page()
        page.on("console", lambda message: faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.on("request", lambda each: each.url == address or faults.append(f"loads {each.url}"))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        page.evaluate(axe)
        for width in widths:
            page.set_viewport_size({"width": width, "height": 740})
            faults += [f"{width}: overflows: {each}" for each in page.evaluate(_STICKING_OUT)]
            found = page.evaluate(
                "axe.run({resultTypes: ['violations'], rules: {'target-size': {enabled: true}}})"
                ".then((results) => results.violations)"
            )
            faults += [f"{width}: {each['id']}: {each['nodes'][0]['html']}" for each in found]
        page.close()
        return faults

    return inspect


@pytest.fixture
def open_page(chromium):
    """Opens a local page at a width. An error in its script fails the test."""
    page, errors = chromium.new_page(), []
    page.on("pageerror", errors.append)

    def open_at(path, width):
        page.set_viewport_size({"width": width, "height": 740})
        page.goto(path.resolve().as_uri())
        return page

    yield open_at
    page.close()
    assert errors == []


@pytest.fixture
def printed(program):
    """Prints an open page on A4, and returns the text that is on the paper."""

    def text_of(page):
        margin = dict.fromkeys(("top", "right", "bottom", "left"), "15mm")
        paper = page.pdf(format="A4", margin=margin)
        command = [program("pdftotext"), "-layout", "-", "-"]
        return subprocess.run(command, input=paper, capture_output=True, check=True).stdout.decode()

    return text_of


def split_figures(page):
    """Return the headline figures that take more than one line."""
    return page.locator("dd").evaluate_all(
        """(all) => all.filter((each) => {
          const range = new Range();
          range.selectNodeContents(each.firstChild);
          return range.getClientRects().length > 1;
        }).map((each) => each.textContent)"""
    )
