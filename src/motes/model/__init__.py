"""What users write: effects and their parts, in Python or TOML."""
