"""The passes that blur the layers by depth of field, with the graphs of `solids.defocus`."""

from collections.abc import Callable

from motes.formula import library as f
from motes.formula.vectors import Vec
from motes.raster.gpu.layers import DEPTHS, LAYERS, NEXT_LAYERS
from motes.raster.gpu.nodes import filling, texel
from motes.raster.gpu.passes import Framebuffer
from motes.raster.gpu.stage import PassPlan, Stage
from motes.raster.projection import Projector
from motes.raster.solids import defocus
from motes.raster.splats import PIXEL
from motes.raster.tasks import DerivedUniforms, Series, Task

_ONE, _OTHER = (Framebuffer(f"defocus {n}", ("rgba32f", "r32f")) for n in (1, 2))


def defocus_task(stage: Stage, projector: Projector) -> Task:
    size = DerivedUniforms(stage.frame, defocus_task, lambda: {"size": defocus.REDUCED})
    pixel, layers = f.floor(PIXEL), _reader(LAYERS)

    def small(target: Framebuffer, name: str, graph: Callable[[], Vec]) -> Task:
        def plan() -> PassPlan:
            *color, last = graph()
            return PassPlan([filling(Vec(color), f.vec(last, 0.0, 0.0, 0.0))], target)

        return stage.fill((defocus_task, name, projector), plan, size=size.block.values)

    def merging() -> PassPlan:
        color = defocus.merged(projector, layers, _reader(_ONE), pixel)
        return PassPlan([filling(color, texel(DEPTHS))], NEXT_LAYERS)

    return Series(
        stage.frame,
        size,
        small(_ONE, "reduced", lambda: defocus.reduced(projector, layers, pixel)),
        small(_OTHER, "gathered", lambda: defocus.gathered(_reader(_ONE), pixel)),
        small(_ONE, "smoothed", lambda: defocus.smoothed(_reader(_OTHER), pixel)),
        stage.fill((defocus_task, projector), merging, becomes=LAYERS),
    )


def _reader(source: Framebuffer) -> defocus.Reader:
    """The four channels of its first texture, and the first of its second."""
    name = source.name
    return lambda at: f.vec(texel(f"{name}:0", at, True), texel(f"{name}:1", at, True).x)
