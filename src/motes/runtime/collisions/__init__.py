"""Swept collisions, as kernel functions."""
