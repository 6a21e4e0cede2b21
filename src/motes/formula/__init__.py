"""Formulas: text and Python functions, lowered to a graph of scalar operations."""
