"""How particles are drawn."""

from motes.model.looks.blended import Sprite, Trail, Volume
from motes.model.looks.look import Look
from motes.model.looks.solid import Ball, Model, Water

__all__ = ["Ball", "Look", "Model", "Sprite", "Trail", "Volume", "Water"]
