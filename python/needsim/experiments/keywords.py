"""The keywords that every experiment takes, explained once for all their docstrings."""

from needsim.base.docstrings import sharing

takes_keywords = sharing("""
agents : int, dict or Population, default 1
    The agents of each world: a count, a count for each agent type, as in {"adult": 2}, or a
    Population.
worlds : int, default 1
    How many worlds to run at each point. Each has the same `agents`, with other draws.
seed : int, default 0
    Fixes every draw, including those of a search or a sample: 0 <= seed < 2**64.
warmup_days : float or timedelta, default 0
    Game days that run first, unmeasured. They count in the time of a ``.first``.
measures : dict, optional
    Named expressions, such as {"weak": "hunger < 0.1"}, which get metrics as levels do.
overrides : dict, optional
    For each path, a number, expression, curve or array, as a `Simulation` takes them. They hold
    at every point, and must not hide a path that is varied.
network : matrix or graph, optional
    Who is linked to whom in every world, as a `Simulation` takes it.
map : Map, optional
    The zones of every world's town, and the measures of a trip between them.
venues : pandas.DataFrame or Venues, optional
    That town's venues, as a `Simulation` takes them.
executor : concurrent.futures.Executor or dask.distributed.Client, optional
    Where to run the work; by default in this process. Results do not depend on it.
threads : int, optional
    How many each batch runs on. By default it is 1 on an executor, and otherwise the processors
    that this process may use. Results do not depend on it.
progress : bool or callable, optional
    True for a bar, False for none, or a function to call with the part done, 0..1. By default,
    long work shows a bar in a terminal or a notebook.
checkpoint : str or path-like, optional
    A file in which finished work is kept as it comes. The same call again does only the rest, and
    returns what an unbroken call would.
""")
