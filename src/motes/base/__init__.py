"""What every layer shares: errors, limits, safe files, threads and compiled loops."""
