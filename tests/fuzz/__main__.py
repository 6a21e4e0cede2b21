"""A long run of fuzzers. From the tests folder: python -m fuzz [NAME]... [--count 100000]"""

import argparse
import sys
import tempfile
from pathlib import Path

from fuzz.campaign import campaign
from fuzz.fuzzers import FUZZERS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=list(FUZZERS), help=", ".join(FUZZERS))
parser.add_argument("--count", type=int, default=100_000)
parser.add_argument("--first", type=int, default=0, help="the seed of the first input")
options = parser.parse_args()

has_faults = False
for name in options.names:
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(options.first, options.first + options.count)
        report = campaign(FUZZERS[name](Path(folder)), seeds)
    print(f"{name}: {dict(report.outcomes)}", flush=True)
    for fault, data in report.faults.items():
        with tempfile.NamedTemporaryFile(prefix=f"fuzz-{name}-", delete=False) as file:
            file.write(data)
        print(f"  {fault}, on the input kept in {file.name}", flush=True)
        has_faults = True
sys.exit(has_faults)
