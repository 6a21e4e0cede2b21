"""A long run of fuzzers. From the tests folder: python -m fuzz [NAME]... [--count 100000]"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from fuzz.campaign import FUZZERS, campaign

REPORT_EVERY = 2500

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=list(FUZZERS), help=", ".join(FUZZERS))
parser.add_argument("--count", type=int, default=100_000)
parser.add_argument("--first", type=int, default=0, help="the seed of the first input")
options = parser.parse_args()

faults: set[str] = set()
for name in options.names:
    with tempfile.TemporaryDirectory() as folder:
        fuzzer, outcomes = FUZZERS[name](Path(folder)), Counter[str]()
        seeds = range(options.first, options.first + options.count)
        for start in range(0, len(seeds), REPORT_EVERY):
            report = campaign(fuzzer, seeds[start : start + REPORT_EVERY])
            outcomes += report.outcomes
            print(f"{name}: {outcomes.total():,} inputs, {dict(outcomes)}", flush=True)
            for fault in report.faults.keys() - faults:
                with tempfile.NamedTemporaryFile(prefix=f"fuzz-{name}-", delete=False) as file:
                    file.write(report.faults[fault])
                print(f"  {fault}, on the input kept in {file.name}", flush=True)
                faults.add(fault)
sys.exit(bool(faults))
