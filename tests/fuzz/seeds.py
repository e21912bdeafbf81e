"""Writes valid inputs for the fuzzers into FOLDER/expression, FOLDER/model and FOLDER/save."""

import re
import sys
from pathlib import Path

import pandas as pd
from comparing import Pantry, farm
from shipping import mono, towns

import needsim as ns
from needsim.examples import example_names, example_text

#: For the model in fuzz_expression.cpp.
EXPRESSIONS = [
    "c(a) if doing('eat') else p < s <= active(e)",
    "pub.price * pub.km + home.km if at(pub) or at(home) else trip.km",
    "here_total(a) / world_mean(at(pub)) - here_mean(a) * here_mean(s > p)",
    "pub.open and pub.size * pub.pull < pub.seats + pub.keep + map.km",
]


class Compiled(Pantry):
    compiled = True


def steered(model):
    """In mid-step, after all that leaves a trace in a save."""
    drive = model.drive_names[0]
    frame = pd.DataFrame({"home": [3, 3, 8], "name": [*"abc"], f"{drive}.weight": [1, 2, 3]})
    people = ns.Population(frame, household="home", name="name")
    sim = ns.Simulation(model, people, network=[[0, 1, 0], [1, 0, 2], [0, 0, 0]])
    sim.tick(700.5)
    yield sim
    sim.override({f"{drive}.utility": ns.curves.Power(2)})
    sim.remove_agent("b")
    sim.add_agent(household=9, replace=1, traits={f"{drive}.weight": 4})
    sim.stop_action()
    yield sim


def in_town():
    """With a map and venues: empty, in mid-trip, steered, at the pub, and after it has gone."""
    yield towns.town(0)
    sim = towns.town()
    sim.advance(1.05)
    yield sim
    sim.finish_action(agent=0)
    sim.start_action("stroll", agent=1)
    sim.stop_action(agent=2)
    sim.move_agent(9, agent=3, home="mid")
    sim.add_agent(household=10, home="mid")
    yield sim
    sim.advance(8.95)
    yield sim
    sim.reload(towns.without_pubs())
    yield sim


def write_save(sim, path):
    """Without its first line."""
    sim.save(path)
    path.write_bytes(path.read_bytes().partition(b"\n")[2])


def main(root):
    for reader in ("expression", "model", "save"):
        (root / reader).mkdir(parents=True, exist_ok=True)
    texts = {
        text for name in example_names() for text in re.findall(r'= "(.+?)"', example_text(name))
    }
    for number, text in enumerate([*sorted(texts), *EXPRESSIONS]):
        (root / "expression" / str(number)).write_text(text)
    keys = ns.curves.Keyframes([{"time": 0, "value": 0}, {"time": 1, "value": 1, "in_weight": 0.5}])
    models = [*map(ns.example, example_names()), farm(Compiled()).replace({"fun.utility": keys})]
    models += [towns.MODEL, ns.Model.load(mono.SAMPLES[1] / "flat.json")]
    for number, model in enumerate(models):
        model.save(root / "model" / f"{number}.json")
        worlds = ns.Simulation(model, 1, worlds=2)
        worlds.reset(1)
        for sims in ([worlds], steered(model)):
            for stage, sim in enumerate(sims, sims != [worlds]):
                write_save(sim, root / "save" / f"{number}-{stage:d}")
    for stage, sim in enumerate(in_town()):
        write_save(sim, root / "save" / f"town-{stage}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
