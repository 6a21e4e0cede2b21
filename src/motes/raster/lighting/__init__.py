"""The light that falls on surfaces and smoke: lamps, suns and their shadows, and glows.

`shading` has the graphs, and `lights` gives them each frame's numbers and tables.
"""
