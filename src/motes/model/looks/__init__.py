"""How particles are drawn."""

from motes.model.looks.blended import Links, Sprite, Trail, Volume
from motes.model.looks.look import Look
from motes.model.looks.solid import Ball, Model, Water

__all__ = ["Ball", "Links", "Look", "Model", "Sprite", "Trail", "Volume", "Water"]
