"""Other programs' files.

`loading` and `designer` bring effects in. `pictures` writes what motes has drawn, and `exporters`
the particles themselves. `frames` says which moments those two write, and `sizes` fits a picture
into a space. `web` exports an effect that plays in a browser.
"""
