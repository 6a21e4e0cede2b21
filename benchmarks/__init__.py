"""Each workload beside its peers, in one run. `python -m benchmarks [NAME ...]` runs them."""
