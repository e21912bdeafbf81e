"""No random equation compiles and then differs from its plain self.

NEEDSIM_LONG=<equations> tries that many.
"""

import os
import warnings

import numpy as np
import pytest
from engine.compiling import FOOD, larder
from engine.equation_writer import PREAMBLE, Writer

import needsim as ns

EQUATIONS = max(int(os.environ.get("NEEDSIM_LONG", "0")), 36)


def observed(model, seed, overrides):
    """Levels and reliefs in real simulations, at odd hours of most weekdays."""
    random = np.random.default_rng(seed)
    sim = ns.Simulation(model, {None: 2, "child": 1}, worlds=len(FOOD), overrides=overrides)
    seen = []
    for hours in random.integers(1, 60, 8) / 2:
        sim["food"] = random.permutation(FOOD)
        sim["money"] = random.integers(0, 400, (len(FOOD), 3)) / random.choice([4, 16, 9.7])
        seen += [*sim["worry"].ravel()]
        # Orders, and not the decider, so that a last digit cannot send the two runs apart.
        sim.step(random.integers(-1, 2, (len(FOOD), 3)), steps=int(2 * hours), decide=False)
    sim.stop_action()
    reliefs = sim.explain(agent=2, world=3).set_index("action")["relief"]
    return [*seen, *(max(reliefs.get(action, 0), 0) for action in model.action_names)]


@pytest.mark.parametrize("seed", range(EQUATIONS))
def test_a_random_equation_is_compiled_rightly_or_refused(seed):
    writer, scope = Writer(seed), {"__name__": "written"}
    exec(PREAMBLE + writer.source, scope)
    print(writer.source)
    plain, compiled = scope["Written"](), scope["Written"]()
    compiled.compiled = True
    with warnings.catch_warnings(action="ignore"):
        try:
            model = larder(compiled)
        except ns.ModelError:
            if writer.is_risky:
                return
            raise
        is_free = "plenty" in model.to_dict()["drive_types"]["worry"]["equation"].get("fields", {})
        overrides = {"worry.equation.plenty": [6, 2.5, 11]} if is_free else {}
        expected = observed(larder(plain), seed, overrides)
        np.testing.assert_allclose(observed(model, seed, overrides), expected, 1e-8, 1e-10)
