"""Other programs' files.

`loading` and `designer` bring effects in. `pictures` writes what motes has drawn, and `exporters`
the particles themselves. `frames` says which moments those two write, and under what names.
"""
