"""The ways of using an effect: `render`, `export`, `window`, `notebook`, `studio` and `cli`.

The first two are built from `jobs`. The window and the studio are built from `live`.
"""
