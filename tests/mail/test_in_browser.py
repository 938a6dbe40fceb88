"""A message's HTML, in headless Chromium."""

import base64
from pathlib import Path

from bayesgrade_xl import prepare_email
from tests.mail.conftest import CLASS, TEACHER, written
from tests.mail.servers import parsed
from tests.reports.browser import chromium, inspect_page  # noqa: F401 - fixtures


def test_a_message_fits_a_phone_loads_nothing_and_passes_axe(inspect_page):  # noqa: F811
    folder = written(CLASS.replace("Ana Ruiz", "ليلى حداد " + "Long" * 20))
    preview = prepare_email(folder, sender=f"Ada Byron <{TEACHER}>").preview()
    message = parsed((preview / "001.eml").read_bytes())
    (chart,) = [part for part in message.walk() if part["Content-ID"]]
    inline = f"data:image/png;base64,{base64.b64encode(chart.get_content()).decode()}"
    html = message.get_body(["html"]).get_content()
    page = Path("message.html")
    page.write_text(html.replace(f"cid:{chart['Content-ID'][1:-1]}", inline), encoding="utf-8")
    assert inspect_page(page) == []
