"""Turns an equation with `compiled = True` into expressions, by running it on symbolic numbers.

A method is run once for each way through its branches, and the results are joined into one
expression. That is then compared with the method itself on many states, and refused if it differs.
What the expression means is the business of the core, in lower/traced.cpp.
"""

from needsim.tracing.answers import answers_of, fields_read
from needsim.tracing.tracer import trace_equations

__all__ = ["answers_of", "fields_read", "trace_equations"]
