"""Scenarios in a town: plain, steered, or with resets."""

import dataclasses
import random

from reference.steering import ResettingAuthor, SteeringAuthor
from reference.strategies import FEATURES, Author
from reference.town_models import TownModelAuthor


class _TownAuthor(TownModelAuthor, Author):
    """`listed` has the actions of the last model, in its order."""

    def model(self):
        model = super().model()
        self.listed = model["actions"]
        return model

    def populate(self, model, size):
        super().populate(model, size)
        if self.layout.zones:
            zones = {home: self.noise.choice(self.layout.zones) for home in self.homes}
            self.table["zone"] = [zones[home] for home in self.homes]
        for site in self.sites:
            ids = [name for name, row in self.layout.venues.items() if row["place"] == site]
            if ids and self.chance(25):
                self.table[site] = self.noise.choices([*ids, None], k=size)

    def simulation_overrides(self, model):
        table = super().simulation_overrides(model)
        if self.chance(40):
            path, span = self.world_override()
            table[path] = self.pick(
                [[[self.among(span)] for _ in range(self.worlds)], self.among(span)]
            )
        if self.sites and self.chance(15):
            site = self.pick(self.sites)
            table[f"{site}.open"] = self.opening(site)
        if self.sites and self.chance(10):
            table[f"{self.pick(self.sites)}.pull"] = f"trip.km ** {self.number(-3, 3)}"
        return table

    def orders(self):
        numbers = [n for n, action in enumerate(self.listed.values()) if "travel" not in action]
        rows = super().orders()
        return rows and [[n if n < 0 else self.noise.choice(numbers) for n in row] for row in rows]

    def founding_zone(self, home, homes):
        """The `home` argument, if any, of a call that founds that household."""
        is_given = home not in homes and self.layout.zones and self.chance(75)
        return [self.noise.choice(self.layout.zones)] if is_given else []

    def newcomer(self, model):
        homes = list(self.homes)
        kind, home, own = super().newcomer(model)
        zone = self.founding_zone(home, homes)
        return kind, home, own | ({"home": zone[0]} if zone else {})

    def calls(self, model):
        """An order may be given again while it is being obeyed."""
        calls = super().calls(model)
        if self.chance(20):
            names = [name for name, action in self.listed.items() if "travel" not in action]
            joint = [name for name in names if self.listed[name].get("participants", 1) > 1]
            order = "order", self.pick(names + 2 * joint), *self.whom(len(self.homes))
            minutes = self.step * self.pick([1, 0.5, 2])
            self.elapsed += minutes
            calls += [order, ("tick", minutes), *[order] * self.chance(50)]
        return calls

    def scenario(self, crowd, most_events):
        return dataclasses.replace(super().scenario(crowd, most_events), layout=self.layout)


class _SteeringTownAuthor(_TownAuthor, SteeringAuthor):
    def steering(self, model):
        homes = list(self.homes)
        match calls := super().steering(model):
            case [("move", home, agents)]:
                return [("move", home, agents, *self.founding_zone(home, homes))]
            case [("reload", described)]:
                self.listed = described["actions"]
        return calls

    def edited(self, model):
        model = super().edited(model)
        model["places"].pop("fair", None)
        for name in ("browse", "stroll"):
            model["actions"].pop(name, None)
        for name, action in model["actions"].items():
            if name in self.modes:
                action.pop("place", None)
            elif self.chance(15):
                action["place"] = self.whereabouts()
            if name in self.modes or action.get("place") in self.sites:
                action.pop("participants", None)
        if self.chance(55):
            self.add_fair(model, self.pick(["world"] * 4 + ["household"]))
        if self.chance(40):
            self.add_stroll(model, self.chance(50))
        if self.chance(40):
            model["parameters"]["noted"] += f" + {self.sum('here_total')}"
        # An "aside" orders the first action.
        model["actions"] = {"act0": model["actions"]["act0"], **model["actions"]}
        return model


class _ResettingTownAuthor(_SteeringTownAuthor, ResettingAuthor):
    pass


def town_of(seed, crowd=0):
    """As `scenario_of`, in a town."""
    return _TownAuthor(random.Random(seed).randint, FEATURES).scenario(crowd, most_events=12)


def steered_town_of(seed, crowd=0):
    """As `steered_scenario_of`, in a town."""
    return _SteeringTownAuthor(random.Random(seed).randint, FEATURES).scenario(crowd, 12)


def resetting_town_of(seed, crowd=0):
    """As `resetting_scenario_of`, in a town."""
    return _ResettingTownAuthor(random.Random(seed).randint, FEATURES).scenario(crowd, 12)
