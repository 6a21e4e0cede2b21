"""Turns painted light into pixels: bloom, exposure, the tone map and sRGB."""
