"""A long render on two single-threaded Dask workers, beside the same on one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from distributed import LocalCluster

import motes as m
from benchmarks.timing import Result, race


def run() -> Iterator[Result]:
    with _cluster(1) as one, _cluster(2) as two, tempfile.TemporaryDirectory() as folder:

        def render(cluster: LocalCluster) -> None:
            frames = Path(folder, "####.png")
            m.render("campfire", frames, duration=8, cluster=cluster.scheduler_address)

        alone, together = race(lambda: render(one), lambda: render(two), rounds=1)
    yield Result("cluster of two workers", together, "one worker", alone, "s")


def _cluster(workers: int) -> LocalCluster:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
