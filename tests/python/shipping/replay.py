"""Plays a game's script in Python. tests/csharp/Replay.cs does the same in C#.

A script is a list of (command, *arguments). An agent is given by its C id, which is its number + 1.
"""

import struct

import numpy as np
import pandas as pd

import needsim as ns


def line(*fields):
    """Fields between tabs, with each real number as its 64 bits."""
    return "\t".join(map(text, fields))


def text(field):
    if isinstance(field, float):
        return str(struct.unpack("q", struct.pack("d", field))[0])
    return "" if field is None else str(field)


def play(script):
    game = Game()
    for command, *arguments in script:
        if command != "add":
            game.begin()
        getattr(game, command)(*arguments)
    return game.seen


class Game:
    def __init__(self):
        self.seen, self.rows, self.gone, self.sim = [], [], set(), None

    def create(self, path, seed):
        self.model, self.seed = ns.Model.load(path), seed

    def begin(self):
        if self.sim is None and self.rows:
            table = pd.DataFrame(self.rows).dropna(axis=1, how="all")
            kind = "type" if "type" in table else None
            people = ns.Population(table, household="household", type=kind)
            self.sim = ns.Simulation(self.model, people, seed=self.seed, notices=True)

    def add(self, household, kind, *pairs):
        traits = dict(zip(pairs[::2], pairs[1::2], strict=True))
        if self.sim is None:
            self.rows.append({"household": household, "type": kind, **traits})
        else:
            self.sim.add_agent(type=kind, household=household, traits=traits)

    def reload(self, path):
        self.sim.reload(ns.Model.load(path))

    def save(self, path):
        self.sim.save(path)

    def load(self, path):
        self.sim = ns.Simulation.load(path, notices=True)

    def move(self, agent, household, zone=None):
        self.sim.move_agent(household, agent=agent - 1, home=zone)

    def found(self, household, zone):
        self.sim.add_agent(household=household, home=zone)

    def venues(self):
        self.seen += [line(*row) for row in self.sim.venues[["place", "zone"]].itertuples()]

    def remove(self, agent):
        self.sim.remove_agent(agent=agent - 1)

    def speed(self, name):
        self.sim.clock.speed = getattr(ns.GameSpeed, name.upper())

    def pace(self, seconds_per_hour):
        self.sim.clock.seconds_per_hour = seconds_per_hour

    def frames(self, count, seconds):
        for _ in range(count):
            self.sim.tick(seconds)
            self.poll()

    def advance(self, hours):
        self.sim.run(hours=hours)

    def write(self, agent, level, value):
        self.sim[level, agent - 1] = value

    def change(self, agent, level, amount):
        self.sim.change(level, amount, agent=agent - 1)

    def override(self, agent, path, value):
        self.sim.override({path: value}, agent=agent - 1)

    def start(self, agent, action):
        self.seen.append(line("started", np.any(self.sim.start_action(action, agent=agent - 1))))

    def stop(self, agent):
        self.sim.stop_action(agent=agent - 1)

    def finish(self, agent):
        self.sim.finish_action(agent=agent - 1)

    def trigger(self, agent, event):
        self.sim.trigger(event, agent=agent - 1)

    def explain(self, agent):
        self.seen.append(self.sim.explain(agent=agent - 1))

    def poll(self):
        for n in self.sim.poll():
            kind = n.kind.title()
            self.seen.append(line("notice", n.time, n.number + 1, kind, n.name, n.drive, n.goal))
            if n.kind == "ended":
                self.gone.add(n.number)

    def look(self):
        self.poll()
        sim = self.sim
        self.seen.append(line("clock", sim.time, sim.hour, sim.day))
        places = [place for place, number in enumerate(sim.numbers) if number not in self.gone]
        households = sim.people["household"]
        for place in places:
            agent = sim.agent(agent=place)
            action = None if agent.action == "idle" else agent.action
            fields = sim.numbers[place] + 1, households.iloc[place], agent.type, action
            self.seen.append(line("agent", *fields))
            home = sim.people["home"].iloc[place] if sim.map else None
            self.seen.append(line("where", sim.venue[place], sim.goal[place], home))
        for name in (*sim.model.level_names, "mood"):
            values = sim.mood if name == "mood" else sim.evaluate(name)
            self.seen.append(line(name, " ".join(map(text, values[places]))))
