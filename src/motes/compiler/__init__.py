"""The compiler: `compiler.compile(effect)` gives a `Plan`.

Everything here builds graphs from descriptions. None of it sees a running simulation.
"""
