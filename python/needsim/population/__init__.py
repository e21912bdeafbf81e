"""People from a table: its checks, what its columns mean to a model, and how it is stored."""

from needsim.population.population import Population

__all__ = ["Population"]
