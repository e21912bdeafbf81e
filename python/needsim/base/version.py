"""Which needsim this is, and how it was built."""

from needsim import _core

__version__ = "0.2.0"


def build_info() -> dict[str, str]:
    """The `version`, the `compiler`, the `eigen` version, and the `isa` of the kernel in use.

    The instruction set is "avx512", "avx2" or "baseline": the best that suits the processor. Set
    NEEDSIM_ISA to one of them before the first model is built to force it.
    """
    isa, eigen, compiler = _core.build_info()
    return {"version": __version__, "compiler": compiler, "eigen": eigen, "isa": isa}
