"""Everything that has a surface, and the background: drawn first, lit, and with depth.

`solid_pass` is the way in.
"""
