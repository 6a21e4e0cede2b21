"""Continuous collision detection and response, as kernel functions.

The motion graph picks candidates by a broad phase and a mid phase, whose numbers `bounds` sets.
The `resolver` then sweeps each candidate against the colliders, wherever `colliders` has found
them to be. `laws` is the response itself, which the graph of a lone plane shares.
"""
