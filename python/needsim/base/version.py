"""Which needsim this is, and how it was built."""

from needsim import _core

__version__ = "0.2.0"


def build_info() -> dict[str, str]:
    """What this copy of needsim was built with, and which kernel it runs.

    The kernel is the best that suits the processor. To force one, set NEEDSIM_ISA to its name
    before the first model is built.

    Returns
    -------
    dict
        The `version`, the `compiler`, the `eigen` version, and the `isa` of the kernel: "avx512",
        "avx2" or "baseline".

    Examples
    --------
    >>> import needsim as ns
    >>> sorted(ns.build_info())
    ['compiler', 'eigen', 'isa', 'version']
    """
    isa, eigen, compiler = _core.build_info()
    return {"version": __version__, "compiler": compiler, "eigen": eigen, "isa": isa}
