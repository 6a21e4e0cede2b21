"""A Dask cluster on the loopback address, for tests that only need one to be there."""

import pytest


@pytest.fixture(scope="module")
def cluster():
    """Its address. Its workers are threads, which share the code that this process has compiled."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **options) as running:
        yield running.scheduler_address
