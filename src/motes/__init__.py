"""Particle effects for Python."""
