"""The engine: `Simulation`, which joins the compiler and the runtime to time and live input.

`simulation` checks a user's calls. `playhead` holds the present moment, `seeking` finds the
quickest way to a step, and `instance` keeps the runtime's plan up to date with live input. `view`
is what renderers and exporters read. `checkpoint` and `hot_reload` carry a state over to another
simulation.
"""
