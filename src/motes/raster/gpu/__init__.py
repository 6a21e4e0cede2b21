"""The GPU renderer: the CPU renderer's graphs as shaders, in what OpenGL 3.3 and WebGL2 share.

A frame is a tree of native tasks, which ask their host for what `commands` lists. `passes` are the
data that those name, and `glsl` writes their shaders from graphs. In Python the host is `pipeline`,
with `device`, and in a page it is the web player. Neither knows a look or light. `frames` puts a
frame together, from the structs that a `stage` links:

1. `backdrop`, `solids` and `water` draw into the *layers*, a colour and depths for each pixel.
   `shadows` draws the suns' shadow maps for them.
2. `splats` blends sprites, trails and volumes into the *paint*, from records that the CPU makes.
3. `film` lays the paint over the layers, adds `bloom`, and tone maps.

Row 0 of every texture is the picture's top. No pass has vertex attributes: a vertex shader looks up
what it needs by its vertex's number.
"""
