"""<motes-effect> as a guest on a page."""

import math
import re

import numpy as np
import pytest
from pytest import approx
from support import ROOT
from support.browser import needs_chromium
from support.waiting import eventually
from web.pages import DOT, assert_same_particles, drawn, element, seen

import motes as m

pytestmark = needs_chromium

BLUE, WHITE, BLACK = [51, 102, 204], [255] * 3, [0] * 3
CANVAS = "el.shadowRoot.querySelector('canvas')"
_FRAMES = "async n => { while (n--) await new Promise(requestAnimationFrame); return el.time }"
FOLLOWER = m.Effect(
    m.Emitter(
        burst=1,
        lifetime=math.inf,
        attributes={"clicks": 0},
        rules=[
            m.Rule("clicked", set={"clicks": "clicks + 1"}),
            m.Rule(set={"position": "pointer", "velocity": "vec(clicks, pressed) * 0.001"}),
        ],
    ),
    canvas=(100, 60),
)


def stands_still(page):
    return page.evaluate(_FRAMES, 3) == page.evaluate(_FRAMES, 5)


def moves(page):
    start = page.evaluate("el.time")
    page.wait_for_function(f"el.time > {start} + 0.05")
    return True


def error_of(page, code):
    return page.evaluate(
        f"async () => {{ try {{ await ({code}) }} catch (e) {{ return e.message }} }}"
    )


def test_it_plays_and_pauses(site):
    page = site.play(DOT, attributes="")
    assert moves(page)
    page.evaluate("el.pause()")
    assert stands_still(page) and page.evaluate("el.hasAttribute('paused')")
    page.evaluate("el.seek(3)")
    assert seen(page)[30, [20, 50]].tolist() == [BLACK, BLUE]
    page.evaluate("el.play()")
    assert moves(page)


def test_it_follows_its_size_and_fit_and_caps_the_pixel_ratio(site):
    page = site.play(DOT, device_scale_factor=3)
    assert drawn(page).shape == (120, 200, 4)
    page.evaluate("el.style.height = '120px'")
    eventually(lambda: page.evaluate(f"{CANVAS}.height"), 240)
    assert np.argwhere(drawn(page)[..., 2] > 100).mean(axis=0) + 0.5 == approx((120, 40), abs=0.1)
    page.evaluate("el.setAttribute('fit', 'cover'), el.seek(3)")
    assert (drawn(page)[..., 2] / 204).sum() == approx(math.pi * 40**2, rel=0.03)


def test_without_a_height_it_has_the_shape_of_its_canvas(site):
    page = site.open(site.export(DOT) + '<motes-effect paused style="width: 200px"></motes-effect>')
    assert page.evaluate("el.clientHeight") == 120


def test_transparent_shows_the_page(site):
    page = site.play(DOT, attributes="paused transparent")
    assert seen(page)[30, [20, 80]].tolist() == [BLUE, WHITE]
    page.evaluate("el.removeAttribute('transparent')")
    eventually(lambda: seen(page)[30, 80].tolist(), BLACK)


def test_a_script_may_come_after_its_element_or_much_later(site):
    page = site.open(element() + site.export(DOT) + element("late"))
    site.export(DOT, "late")
    late = "document.querySelectorAll('motes-effect')[1]"
    assert 'no script for the effect "late". It has: effect.' in error_of(page, f"{late}.ready")
    page.add_script_tag(url="late.js")
    assert error_of(page, f"{late}.ready") is None
    assert seen(page)[[30, 90], 20].tolist() == [BLUE, BLUE]


def test_the_mouse_and_a_finger_reach_it_and_the_page_still_scrolls(site):
    tall = '<div style="height: 5000px"></div>'
    body = site.export(FOLLOWER) + element(size=(400, 240), attributes="") + tall
    page = site.open(body, has_touch=True)

    def follower():
        found = page.evaluate(
            "(({position, velocity}) => [...position, ...velocity])(el.particles('particles'))"
        )
        return np.round(np.multiply(found, [1, 1, 1000, 1000])).tolist()

    page.mouse.move(80, 40)
    page.mouse.down()
    eventually(follower, [20, 10, 1, 1])
    page.mouse.up()
    page.mouse.move(600, 100)
    eventually(follower, [20, 10, 1, 0])
    page.touchscreen.tap(200, 120)
    eventually(follower, [50, 30, 2, 0])
    page.evaluate("el.setAttribute('pointer', 'page')")
    page.mouse.move(600, 200)
    eventually(follower, [150, 50, 2, 0])
    screen = page.context.new_cdp_session(page)
    for kind, y in [("touchStart", 200), *(("touchMove", y) for y in range(180, 0, -20))]:
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 99, "y": y}]})
    page.wait_for_function("scrollY > 100")


def test_the_pointer_in_3d_is_as_deep_as_what_the_camera_looks_at(site):
    effect = m.Effect(m.Emitter(rate=1), camera=m.Camera((10, 0, 0), (0, 0, 0), fov=90))
    page = site.play(effect, (200, 200), "")
    page.mouse.move(150, 50)
    eventually(lambda: page.evaluate("el.pointer"), approx([0, 5, -5], abs=1e-4))


def test_it_rests_off_screen_and_in_a_hidden_tab(site):
    page = site.open(site.export(DOT) + element(attributes="") + '<div style="height: 5000px">')
    page.evaluate("scrollTo(0, 2000)")
    eventually(lambda: stands_still(page), True)
    page.evaluate("scrollTo(0, 0)")
    assert moves(page)
    page.evaluate("""Object.defineProperty(document, 'hidden', { value: true });
        document.dispatchEvent(new Event('visibilitychange'))""")
    assert stands_still(page)


def test_it_shows_a_still_to_those_who_want_less_motion(site):
    page = site.play(DOT, attributes="", reduced_motion="reduce")
    assert stands_still(page) and seen(page)[30, 40].tolist() == BLUE
    page.evaluate("el.play()")
    assert moves(page)


@pytest.mark.parametrize("is_given_back", [True, False])
def test_it_recovers_a_lost_context(is_given_back, site):
    page = site.play(DOT)
    page.evaluate(
        f"""async isGivenBack => {{
            const canvas = {CANVAS};
            const loss = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
            const lost = new Promise((done) => canvas.addEventListener("webglcontextlost", done));
            loss.loseContext();
            await lost;
            el.advance(3);
            if (isGivenBack) setTimeout(() => loss.restoreContext());
        }}""",
        is_given_back,
    )
    eventually(lambda: seen(page)[30, [20, 50]].tolist(), [BLACK, BLUE])


def test_twenty_play_on_one_page_and_are_freed_when_removed(site):
    spies = """window.made = { contexts: [], memories: [] };
        const get = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
            const context = get.call(this, kind, ...rest);
            if (kind === "webgl2") made.contexts.push(context);
            return context;
        };
        WebAssembly.Memory = class extends WebAssembly.Memory {
            constructor(sizes) { super(sizes); made.memories.push(new WeakRef(this)) }
        };"""
    row = f'<div style="display: flex">{element(attributes="") * 10}</div>'
    page = site.open(site.export(DOT) + row * 2, before=spies)
    page.evaluate("window.all = [...document.querySelectorAll('motes-effect')]")
    page.wait_for_function("all.every((x) => x.time > 0.1)")
    page.evaluate("all.forEach((x, n) => { x.pause(); x.seek(n % 2 ? 6 : 0) })")
    picture = seen(page)
    for n in range(20):
        colors = picture[30 + 60 * (n // 10), [20 + 100 * (n % 10), 80 + 100 * (n % 10)]].tolist()
        assert colors == [BLUE, BLACK][:: -1 if n % 2 else 1], n
    page.evaluate("all.forEach((x) => x.remove())")
    assert page.evaluate("made.contexts.map((gl) => gl.isContextLost())") == [True] * 5

    def memories():
        page.request_gc()
        return page.evaluate("made.memories.filter((x) => x.deref()).length")

    eventually(memories, 0)
    page.evaluate("document.body.append(el), el.ready")
    assert seen(page)[30, 20].tolist() == BLUE


def test_a_slow_device_gets_fewer_pixels_and_then_slow_motion(site):
    # Frames come ten times as late, and whatever is timed seems to take 50 ms.
    slow = """let clock = 0;
        const frame = requestAnimationFrame;
        performance.now = () => (clock += 50);
        window.requestAnimationFrame = (then) => frame((now) => then(10 * now));"""
    page = site.play(DOT, (400, 240), "", before=slow)
    page.wait_for_function(f"{CANVAS}.width === 100")
    assert 0 < page.evaluate(f"async () => -el.time + await ({_FRAMES})(6)") < 0.2
    page.evaluate("el.pause()")
    page.wait_for_function(f"{CANVAS}.width === 400")


@pytest.mark.parametrize(
    ("lack", "said"),
    [
        ("HTMLCanvasElement.prototype.getContext = () => null", "no WebGL2"),
        (
            "WebAssembly.compile = () => Promise.reject(new Error('no SIMD'))",
            "WebAssembly with SIMD",
        ),
        ("delete window.WebAssembly", "WebAssembly with SIMD"),
    ],
)
def test_where_it_cannot_play_it_shows_its_content(lack, said, site):
    listens = "addEventListener('error', (x) => { window.told = x.message }, true);"
    body = site.export(DOT) + element(inside="<b>No stars today</b>")
    page = site.open(body, before=listens + lack, waits=False)
    assert said in error_of(page, "el.ready") and said in page.evaluate("told")
    assert page.locator("b").is_visible()
    assert not site.open(body).locator("b").is_visible()


def test_a_page_fills_the_window_and_has_sliders_and_a_poster(site):
    file, size = m.export(DOT, site.folder / "dot.html"), {"width": 500, "height": 300}
    page = site.visit(file, viewport=size)
    page.evaluate("el.pause(), el.seek(0)")
    assert seen(page)[150, [100, 160]].tolist() == [BLUE, BLACK]
    assert not page.get_by_label("diameter").is_visible()
    page.get_by_title("Controls").click()
    page.get_by_label("diameter").fill("30")
    page.get_by_label("tint").fill("#ff8000")
    page.get_by_label("wind.y").press("End")
    assert page.evaluate("({ ...el.params })") == {
        "diameter": 30,
        "tint": "#ff8000",
        "wind": [1, 4],
    }
    eventually(lambda: seen(page)[150, 160].tolist(), [255, 128, 0])
    poster = site.visit(file, before="delete window.WebAssembly", waits=False, viewport=size)
    eventually(lambda: seen(poster)[150, 200].tolist(), approx(BLUE, abs=12))


def test_a_click_on_the_page_of_repel_pushes_its_discs_away(site):
    page = site.visit(
        m.export(m.load("repel"), site.folder / "repel.html"),
        viewport={"width": 320, "height": 240},
    )
    page.evaluate("el.pause(), el.seek(0), el.play()")
    page.mouse.click(40, 30)
    page.wait_for_function("el.particles('discs').velocity.some(x => x !== 0)")
    discs = page.evaluate("x = el.particles('discs'), [[...x.position], [...x.velocity]]")
    position, velocity = np.reshape(discs, (2, 100, 2))
    away = position - (80, 60)
    cosines = np.sum(away * velocity, axis=1) / np.hypot(*away.T) / np.hypot(*velocity.T)
    assert cosines.min() > 0.999


def test_a_finished_effect_repeats_only_if_asked(site):
    flash = m.Effect(m.Emitter(burst=1, lifetime=0.05), canvas=(100, 60), duration=0.1)
    page = site.play(flash, attributes="")
    page.wait_for_function("el.finished && el.time > 0.3")
    page.evaluate("el.setAttribute('repeat', '')")
    page.wait_for_function("el.time < 0.25")


BAD_CALLS = {
    "el.emit('partcles')": 'no emitter "partcles". It has: particles',
    "el.emit('particles', NaN)": "count must be a number from 0",
    "el.emit('particles', -1)": "count must be a number from 0",
    "el.emit('particles', 3e7)": "limit of 20,000,000",
    "el.emit('particles', 2e7 - 1)": "out of memory: the limit is 512 MB",
    "el.emit('particles', 3, { position: [1, NaN] })": "position must be 2 or 6 finite numbers",
    "el.emit('particles', 1, { speed: 3 })": 'position or velocity, not "speed"',
    "el.move('nobody', [1, 2])": 'no emitter or object "nobody"',
    "el.move('particles', [1, 2], Infinity)": "rotation must be a finite number",
    "el.move('particles', '12')": "position must be 2 finite numbers",
    "el.params.size = 1": 'no param "size". It has: diameter, tint, wind',
    "el.params.diameter = NaN": "params.diameter must be a finite number",
    "el.params.diameter = '3'": "params.diameter must be a finite number",
    "el.params.tint = 'rad'": "a colour's name or hex code",
    "el.params.tint = [255, 0, 0]": "from 0 to 1",
    "el.pointer = [1, 2, 3]": "pointer must be 2 finite numbers",
    "el.advance(-1)": "seconds must be a number from 0",
    "el.seek(NaN)": "time must be a number from 0",
    "el.seek(1e6)": "at most 600 s at a time",
    "el.start('__proto__')": 'no emitter "__proto__"',
    "el.particles()": 'no emitter "undefined"',
}


def test_bad_input_throws_and_changes_nothing(site):
    page, sim = site.play(DOT), m.Simulation(DOT)
    for code, said in BAD_CALLS.items():
        assert said in (error_of(page, code) or ""), code
    page.evaluate("el.emit('particles', 2), el.advance(0.5)")
    sim.emit("particles", 2)
    sim.advance(0.5)
    assert_same_particles(page, sim)
    assert np.abs(drawn(page) - m.Renderer((100, 60)).draw(sim)).max() <= 1
    page.evaluate("el.setAttribute('seed', '1.5')")
    assert "seed must be a whole number" in error_of(page, "el.ready")


def test_running_out_of_memory_stops_it_with_an_error_and_a_seek_recovers(site):
    flood = m.Effect(m.Emitter(rate="flow", lifetime=99), params={"flow": 10}, canvas=(100, 60))
    page = site.play(flood, attributes="")
    told = page.evaluate("""new Promise((resolve) => {
        el.addEventListener("error", (event) => resolve(event.message));
        el.params.flow = 1e9;
    })""")
    assert "out of memory" in told and page.evaluate("el.paused")
    assert (
        page.evaluate("el.params.flow = 10, el.seek(1.05), el.particles('particles').count") == 11
    )


def test_a_lone_floor_says_how_it_can_be_moved(site):
    effect = m.Effect(m.Emitter(burst=1, collide=m.Bounce()), {"floor": m.Object(m.Plane())})
    assert "Give its position a param" in error_of(site.play(effect), "el.move('floor', [0, 1, 0])")


def test_text_stays_text(site):
    nasty = "</script><script>window.pwned = 1</script><!-- \"'`${pwned = 1} \\ \u2028 \u00e9"
    looks = m.Emitter(burst=3, shape=m.Text("</script>'\""), position=(50, 30))
    thing = m.Object(m.Circle(5), position=(9, 9), color="hsv(position.x)")
    effect = m.Effect({nasty: looks}, {f"{nasty}:": thing}, canvas=(100, 60), description=nasty)
    stem = "a'b&amp;{title}`$ \u00e9"
    page = site.visit(m.export(effect, site.folder / f"{stem}.html"))
    assert page.evaluate("name => el.particles(name).count", nasty) == 3
    assert page.title() == stem and page.locator("img").get_attribute("alt") == nasty
    assert page.evaluate(f"{CANVAS}.ariaLabel") == nasty
    assert page.evaluate("window.pwned") is None and page.locator("script").count() == 1


def test_it_needs_no_eval_and_no_inline_style(site):
    policy = "default-src 'none'; script-src file: 'wasm-unsafe-eval'"
    head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    file = site.folder / "strict.html"
    file.write_text(f"<!doctype html>{head}{site.export(DOT)}<motes-effect paused>", "utf-8")
    page = site.visit(file, viewport={"width": 116, "height": 100})
    assert seen(page)[38, 28].tolist() == BLUE


def test_a_saved_notebook_plays_without_its_kernel(site):
    shown = DOT._repr_mimebundle_()
    assert "image/png" in shown
    page = site.open(shown["text/html"], waits=False)
    frame = page.frames[1]
    frame.wait_for_function("document.querySelector('motes-effect')?.time > 0.1")
    frame.get_by_title("Controls").click()
    frame.get_by_label("diameter").fill("7")
    assert frame.evaluate("document.querySelector('motes-effect').params.diameter") == 7


def test_the_example_in_the_manual(site):
    (example,) = re.findall("(?s)```html\n(.*?)```", (ROOT / "docs/web.md").read_text("utf-8"))
    site.export(m.load("constellation"), "stars")
    page = site.open(example, viewport={"width": 320, "height": 180})
    page.wait_for_function("el.params.reach === 200 && el.time > 0")
    assert page.evaluate("[el.clientWidth, el.clientHeight]") == [320, 180]
