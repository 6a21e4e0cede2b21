"""Uses the studio's page as a person would, and reads what it shows."""

import base64
import tomllib

import pytest

from support.waiting import PATIENCE, eventually

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=1000 * PATIENCE)

# The middle of the light in the viewport and its sum per channel, in pixels of the effect's canvas.
MEASURE = """canvas => {
    const { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
    const sums = { red: 0, blue: 0, x: 0, y: 0 };
    for (let n = 0; n < width * height; n++) {
        const light = data[4 * n] / 255;
        sums.red += light;
        sums.blue += data[4 * n + 2] / 255;
        sums.x += light * (n % width + 0.5);
        sums.y += light * (Math.floor(n / width) + 0.5);
    }
    const scale = 200 / width;
    const [x, y] = [sums.x, sums.y].map((sum) => scale * sum / sums.red);
    return { red: sums.red * scale ** 2, blue: sums.blue * scale ** 2, x, y };
}"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def field(page, name):
    return page.get_by_label(name, exact=True)


def source(page):
    return field(page, "Effect text")


def shows(page, **expected):
    def measured():
        light = page.locator("canvas").evaluate(MEASURE)
        return {name: light[name] for name in expected}

    eventually(measured, pytest.approx(expected, rel=0.08, abs=3))


def data(page):
    return tomllib.loads(source(page).input_value())


def dot(page):
    return data(page)["emitters"]["dot"]


def drag(page, target, start, end):
    """From one place on the target to another, each as shares of its width and height."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    start, end = (
        (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)
    )
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def scrub(page, share):
    drag(page, field(page, "Time"), (0.9, 0.5), (share, 0.5))


def opened(browser, studio, width=1000):
    page = browser.new_page(viewport={"width": width, "height": 760})
    page.set_default_timeout(1000 * PATIENCE)
    page.goto(studio.url)
    expect(page.locator(".stats")).to_be_visible()
    return page


def write(page, text):
    """Types a whole text, and waits until the inspector has it."""
    source(page).fill(text)
    source(page).blur()
    eventually(lambda: state(page, "document.data"), tomllib.loads(text))


def rewrite(page, old, new):
    text = source(page).input_value()
    assert old in text
    write(page, text.replace(old, new))


def state(page, path):
    """None while there is no frame yet, as just after an effect is opened."""
    path = path.replace(".", "?.")
    return page.evaluate(f"async () => (await import('./store.mjs')).store.{path}")


def choose(page, opener, item):
    button(page, opener).click()
    page.get_by_role("menuitem", name=item, exact=True).click()


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def middle(target):
    """Of a control, or of a handle's grip."""
    expect(target).to_be_visible()
    target.scroll_into_view_if_needed()
    grip = target.locator(".grip")
    box = (grip if grip.count() else target).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def pull(page, target, *offsets):
    """Drags from the middle of the target, through each offset in pixels."""
    x, y = middle(target)
    page.mouse.move(x, y)
    page.mouse.down()
    for across, down in offsets:
        page.mouse.move(x + across, y + down, steps=4)
    page.mouse.up()


def drop(page, *files, on=".viewport"):
    make = """files => {
        const transfer = new DataTransfer();
        for (const [name, data] of files) {
            const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
            transfer.items.add(new File([bytes], name));
        }
        return transfer;
    }"""
    packed = [[file.name, base64.b64encode(file.read_bytes()).decode()] for file in files]
    page.locator(on).dispatch_event("drop", {"dataTransfer": page.evaluate_handle(make, packed)})
