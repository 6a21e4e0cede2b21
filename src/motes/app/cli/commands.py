"""The commands and their flags. Each imports what it needs when it runs, so that help is quick."""

import json
import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from motes.app.cli.running import run_job
from motes.base.errors import EffectError, EffectWarning
from motes.base.files import atomic_path, other_names, read_bytes
from motes.base.limits import EFFECT_FILE_BYTES
from motes.base.version import VERSION

app = Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_EFFECT_HELP = "A gallery name, or a .toml, .pex or .plist file."
_OUTPUT = ("-o", "--output")

Source = Annotated[str, Argument(metavar="EFFECT", help=_EFFECT_HELP)]
Size = Annotated[
    str | None, Option(metavar="WxH", help="In pixels.  [default: 1280x720, or the canvas]")
]
Fps = Annotated[str, Option(metavar="N", help="Frames a second, such as 24, 29.97 or 30000/1001.")]
Start = Annotated[float, Option(metavar="S", help="The time of the first frame.")]
Duration = Annotated[float | None, Option(metavar="S", help="Seconds.  [default: the effect's]")]
Time = Annotated[float | None, Option(metavar="S", help="One still, at this time.")]
Seed = Annotated[int | None, Option(metavar="N", help="Another take of the same effect.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A param, or a path such as emitters.jet.rate."),
]
Threads = Annotated[int | None, Option(metavar="N", help="[default: every core]")]
Resume = Annotated[bool, Option("--resume", help="Keep what a stopped run had finished.")]


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"motes {VERSION}")
        raise Exit


@app.callback(epilog="Try: motes render campfire")
def _motes(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Particle effects: a few lines to describe, native speed to run."""


@app.command("list")
def list_gallery() -> None:
    """List the effects in the gallery."""
    from motes.model import gallery

    width = max(map(len, gallery.names()))
    for name in gallery.names():
        print(f"{name:{width}}  {gallery.description_of(name)}")


@app.command()
def new(
    name: Annotated[str, Argument(metavar="NAME", help="The file to make; .toml is added.")],
    source: Annotated[str, Option("--from", metavar="EFFECT", help=_EFFECT_HELP)] = "campfire",
) -> None:
    """Start an effect of your own, as a copy of another."""
    from motes.formats.loading import DESIGNER_SUFFIXES, find, load
    from motes.model import gallery
    from motes.model.input_files import copy_borrowed, files_of

    if not os.path.basename(name).strip(". "):
        raise EffectError(f'needs a name such as "sparks", not "{name}".', "new")
    path = _unused(Path(name if name.lower().endswith(".toml") else f"{name}.toml"), "name")
    original = find(source)
    if original.suffix.lower() in DESIGNER_SUFFIXES:
        return import_file(str(original), str(path))
    effect = load(original)
    copies = copy_borrowed(effect, gallery.FOLDER, path.parent)
    is_portable = original.parent == gallery.FOLDER or not files_of(effect)
    if is_portable or original.resolve().parent == path.resolve().parent:
        with atomic_path(path) as file:
            file.write_bytes(read_bytes(original, EFFECT_FILE_BYTES))
    else:
        effect.save(path)  # This loses the comments, but points to its files from the new place.
    written = ", ".join(map(str, [path, *copies]))
    print(f"Wrote {written}. Edit it, or open it with: motes studio {path}")


@app.command()
def check(source: Source) -> None:
    """Look for mistakes in an effect and the files that it names."""
    from motes.engine.checks import warnings_for
    from motes.engine.simulation import Simulation
    from motes.formats.loading import load
    from motes.raster.renderer import Renderer

    effect = load(source)
    for message in warnings_for(effect):
        warnings.warn(message, EffectWarning, stacklevel=1)
    sim = Simulation(effect)
    sim.advance(min(effect.duration, 0.1))
    Renderer((64, 36)).draw(sim)
    space = "a {:g}x{:g} canvas".format(*effect.canvas) if effect.canvas else "3D"
    length = f"{'a loop of ' * effect.loop}{effect.duration:g} s"
    print(f"{source} is ok: {space}, {length}, emitters: {', '.join(effect.emitters) or 'none'}")


@app.command()
def render(
    source: Source,
    output: Annotated[
        str | None,
        Option(
            *_OUTPUT,
            metavar="OUT",
            help="A .mp4, .webm, .mov, .gif, .webp, .apng, .png or .exr file. frames/####.png is "
            "a numbered sequence.  [default: EFFECT.mp4]",
        ),
    ] = None,
    size: Size = None,
    fps: Fps = "30",
    start: Start = 0,
    duration: Duration = None,
    time: Time = None,
    seed: Seed = None,
    settings: Settings = None,
    transparent: Annotated[bool, Option("--transparent", help="Leave out the background.")] = False,
    sheet: Annotated[bool, Option("--sheet", help="Write a sprite sheet and its JSON.")] = False,
    padding: Annotated[
        int | None, Option(metavar="N", help="Pixels round each frame of a sheet.  [default: 2]")
    ] = None,
    threads: Threads = None,
    resume: Resume = False,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help='Draw on a Dask cluster, or on "local" workers.')
    ] = None,
    gpu: Annotated[bool, Option("--gpu", help="Draw with OpenGL.")] = False,
) -> None:
    """Render a video, an animation, a sprite sheet, a sequence or a still."""

    def job(path: Path) -> Path:
        from motes.app.render import render

        return render(
            source,
            path,
            size=size,
            fps=fps,
            start=start,
            duration=duration,
            time=time,
            seed=seed,
            set=settings,
            transparent=transparent,
            sheet=sheet,
            padding=padding,
            threads=threads,
            resume=resume,
            cluster=cluster,
            gpu=gpu,
        )

    if output is not None:
        return run_job(partial(job, Path(output)), Path(output))
    suffix = ".png" if sheet or time is not None else ".webm" if transparent else ".mp4"
    # In an output's name, # would stand for the number of a frame.
    _run_with_default_name(job, Path(Path(source).stem.replace("#", "_") + suffix))


def _run_with_default_name(job: Callable[[Path], Path], path: Path) -> None:
    """A name that the user did not choose steps aside for the files that the effect reads."""
    from motes.model.input_files import ReplacesInputError

    for other in other_names(path, "render"):
        try:
            return run_job(partial(job, path), path)
        except ReplacesInputError as error:
            message = f"The effect reads {error.file}, so the output is named {other} instead."
            warnings.warn(message, EffectWarning, stacklevel=1)
            path = other


@app.command()
def export(
    source: Source,
    output: Annotated[
        str,
        Option(
            *_OUTPUT,
            metavar="OUT",
            help="A .html, .js, .pov, .usdc, .usda, .ply, .vdb or .npz file.",
        ),
    ],
    size: Size = None,
    fps: Fps = "30",
    start: Start = 0,
    duration: Duration = None,
    time: Time = None,
    seed: Seed = None,
    settings: Settings = None,
    threads: Threads = None,
    resume: Resume = False,
) -> None:
    """Export a web page or script, particles to POV-Ray, USD, PLY or NumPy, or gas to OpenVDB."""

    def job() -> Path:
        from motes.app.export import export

        return export(
            source,
            output,
            size=size,
            fps=fps,
            start=start,
            duration=duration,
            time=time,
            seed=seed,
            set=settings,
            threads=threads,
            resume=resume,
        )

    run_job(job, Path(output))


@app.command()
def play(
    source: Source,
    size: Size = None,
    seed: Seed = None,
    gpu: Annotated[
        bool | None, Option("--gpu/--cpu", help="What draws.  [default: a real GPU, or the CPU]")
    ] = None,
) -> None:
    """Play an effect in a window, and reload it when it is saved."""
    from motes.app import window

    window.play(source, size=size, seed=seed, gpu=gpu)


@app.command()
def studio(
    source: Annotated[str | None, Argument(metavar="EFFECT", help=_EFFECT_HELP)] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Tune an effect in the browser."""
    from motes.app.studio import serve

    serve(source, port=port, browser=not no_browser)


@app.command("import")
def import_file(
    file: Annotated[str, Argument(metavar="FILE", help="A .pex or .plist file.")],
    output: Annotated[
        str | None, Option(*_OUTPUT, metavar="OUT.toml", help="[default: FILE.toml, here]")
    ] = None,
    y_up: Annotated[
        bool | None,
        Option("--y-up/--y-down", help="Which way its player's y points.  [default: by format]"),
    ] = None,
) -> None:
    """Turn a Particle Designer or cocos2d file into TOML."""
    from motes.app.jobs.inputs import designer_files
    from motes.formats.designer import import_designer
    from motes.formats.loading import DESIGNER_SUFFIXES
    from motes.model.input_files import InputFiles

    if Path(file).suffix.lower() not in DESIGNER_SUFFIXES:
        advice = " An effect file needs no importing." * file.lower().endswith(".toml")
        raise EffectError(f"cannot be imported: it is not a .pex or .plist.{advice}", file=file)
    path = Path(output) if output else _unused(Path(f"{Path(file).stem}.toml"), "name with -o")
    InputFiles(designer_files(Path(file))).refuse([path])
    print(f"Wrote {' and '.join(map(str, import_designer(Path(file), path, y_up)))}")


@app.command()
def schema() -> None:
    """Print the JSON Schema of effect files, for editors."""
    from motes.model.schema import schema

    print(json.dumps(schema(), indent=2))


def _unused(path: Path, remedy: str) -> Path:
    if path.exists():
        raise EffectError(
            f"already exists, and was left as it is. Give another {remedy}.", file=path
        )
    return path
