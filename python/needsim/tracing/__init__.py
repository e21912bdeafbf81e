"""Turns an equation with `compiled = True` into expressions, by running it on symbolic numbers.

A method is run once for each way through its branches, and the results are joined into one
expression. What that expression means is the business of the core, in lower/traced.cpp.
"""

from needsim.tracing.tracer import trace_equations

__all__ = ["trace_equations"]
