"""Opens pages in headless Chromium. Import `chromium` and `inspect_page` into a conftest."""

from importlib.resources import files

import pytest
from playwright.sync_api import sync_playwright

_STICKING_OUT = """() => {
  const edge = document.documentElement.clientWidth + 0.5;
  const boxes = [...document.querySelectorAll("body *")]
    .filter((each) => !each.parentElement.closest(".scroll") && !each.matches("path"))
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
