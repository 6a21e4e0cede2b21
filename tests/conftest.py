import os
import signal

from hypothesis import HealthCheck, settings
from support.browser import browser  # noqa: F401
from support.cluster import cluster  # noqa: F401
from support.display import display  # noqa: F401

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
# A shell starts background jobs with Ctrl-C ignored, which commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
