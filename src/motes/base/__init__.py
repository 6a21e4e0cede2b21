"""What every layer shares: errors, limits, safe files and threads."""
