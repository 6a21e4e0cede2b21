"""Takes a simulation from frame to frame of a job."""

import math

from motes.app.jobs.job import Job
from motes.app.jobs.progress import JobProgress
from motes.engine.simulation import Simulation


class FrameStepper:
    """Moves a simulation to a job's frames: by seeking, or frame by frame if there is a `drive`.

    A `drive` must see every frame from the time 0 on, also those that are not drawn, or a frame
    would depend on where the job began.
    """

    def __init__(self, job: Job, sim: Simulation, progress: JobProgress) -> None:
        self._job, self._sim, self._progress = job, sim, progress
        self._next = -math.floor(job.timeline.start * job.timeline.fps + 1e-6)

    def go_to(self, frame: int) -> None:
        """With a `drive`, frames must come in rising order."""
        sim, drive, timeline = self._sim, self._job.drive, self._job.timeline
        if drive is None:
            return sim.seek(timeline.time_of(frame))
        for passed in range(self._next, frame + 1):
            self._progress.check()
            drive(sim)
            sim.advance(max(timeline.time_of(passed) - sim.time, 0.0))
            self._next = passed + 1
