"""The compiler: `compiler.compile(effect)` gives a `Plan`.

Everything here builds graphs from descriptions. None of it sees a running simulation.

`compiler` puts the plan together. `layout` chooses an emitter's columns, and `variables` what its
formulas can read. `schedules`, `births`, `motion` and `rules` build the graphs of its step, with
`integrator` and `contacts` inside the motion. `poses` and `colliders` describe the bodies, and
`solvers` the forces between particles.
"""
