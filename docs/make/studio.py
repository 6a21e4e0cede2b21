"""Takes the studio's screenshot. It needs Playwright, and chromium on PATH."""

import shutil
import threading
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

from motes.app.studio.editor import Editor
from motes.app.studio.server import Studio

PICTURE = Path(__file__).parents[1] / "pictures" / "studio.png"
FLAGS = ["--disable-gpu", "--disable-quic"]


def pose(page: Page) -> None:
    def button(name: str) -> Locator:
        return page.get_by_role("button", name=name, exact=True)

    button("Pause").click()
    button("pressure").wait_for()
    for time, pressure in (("0", "3.5"), ("2", "4.7"), ("5", "6")):
        page.get_by_label("Time", exact=True).fill(time)
        if time == "0":
            button("Key pressure").click()
        page.get_by_label("pressure", exact=True).fill(pressure)
        page.keyboard.press("Enter")
    page.get_by_label("Time", exact=True).fill("2")
    button("jet").click()
    page.get_by_role("tab", name="Look").click()
    page.get_by_role("application").hover()
    expect(page.locator(".stats")).not_to_contain_text("%")
    page.wait_for_timeout(3000)


if __name__ == "__main__":
    studio = Studio(Editor.starting_from("hose"))
    serving = threading.Thread(target=studio.run, daemon=True)
    serving.start()
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1440, "height": 820})
        page.goto(studio.url)
        pose(page)
        page.screenshot(path=PICTURE)
    studio.editor.answer("revert", [])  # Or its edits would be offered for recovery.
    studio.stop()
    serving.join()
    Image.open(PICTURE).convert("RGB").save(PICTURE, optimize=True)
