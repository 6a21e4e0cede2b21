"""Where objects and emitters are at any time."""

import numpy as np

from motes.backend.functions.requests import Resumable
from motes.runtime.launch import evaluate
from motes.runtime.state import World
from motes.runtime.tracks import publish


def pose_at(world: World, index: int, time: float) -> Resumable[np.ndarray]:
    """A body's `world_from_body` as twelve numbers, which the next call for it overwrites."""
    body, clock = world.bodies[index], world.clock
    if body.pose.launch is not None:
        moment = round(time * clock.rate, 6)
        world.pose_start.t_start = clock.t_at(moment)
        for track in body.tracks:
            publish(track, track.in_pose, moment, moment, clock.dt)
    return (yield from evaluate(body.pose))
