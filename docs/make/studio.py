"""Takes the studio's screenshot. It needs Playwright, and chromium on PATH."""

import shutil
import threading
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from motes.app.studio.editor import Editor
from motes.app.studio.server import Studio

PICTURE = Path(__file__).parents[1] / "pictures" / "studio.png"
FLAGS = ["--disable-gpu", "--disable-quic"]


def pose(page: Page) -> None:
    page.get_by_role("button", name="flame", exact=True).click()
    page.get_by_role("tab", name="Look").click()
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("Time", exact=True).fill("3.3")
    expect(page.locator(".stats")).not_to_contain_text("%")
    page.get_by_role("button", name="sprite color key 2").click()
    page.wait_for_timeout(3000)


if __name__ == "__main__":
    studio = Studio(Editor.starting_from("thruster"))
    serving = threading.Thread(target=studio.run, daemon=True)
    serving.start()
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1440, "height": 820})
        page.goto(studio.url)
        pose(page)
        page.screenshot(path=PICTURE)
    studio.stop()
    serving.join()
    Image.open(PICTURE).convert("RGB").save(PICTURE, optimize=True)
