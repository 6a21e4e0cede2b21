"""Particles to pixels."""
