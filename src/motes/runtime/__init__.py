"""The runtime: runs a `Plan`. It knows no force, shape or look.

`state` is the memory of a running effect, as structs. `step` and the modules that it calls are
kernel functions over those, which compile to one native entry point, `operations`. `linker` makes
the structs from a plan, and `host` is what Python holds: it calls that entry point, and answers
its requests.
"""
