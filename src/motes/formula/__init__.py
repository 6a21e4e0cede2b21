"""Formulas: text and Python functions, lowered to a graph of scalar operations.

A Python function becomes text in `tracing`, text a syntax tree in `parser`, and the tree a `graph`
in `lowering`, with the variables of a `scope`. `program` puts a graph in order for a back end.
`operations` defines each operation in NumPy, and `library` has the functions that formulas call.
"""
