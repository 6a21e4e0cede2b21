"""Effects for the web: one script, or one page, that plays with no Python and no server.

`bundle` links an effect's step and its GPU frame as Python would, and moves them to WebAssembly.
`documents` puts that into a script or page, with the modules in `player`. Those only keep time,
answer requests through WebGL2, and behave as an element should.
"""

SUFFIXES = (".html", ".htm", ".js")
