"""Finds the manual's recipes: an effect in a TOML block, and the picture that follows it."""

import re

PAGES = ("cookbook.md", "tutorial.md")
RECIPE = re.compile(
    r"(?P<block>```toml\n(?P<toml>[^`]*)```)\n\n!\[(?P<caption>.*)\]\((?P<picture>.+)\)"
)
