"""Scenarios in which a game's calls are mixed with all the others."""

import copy
import math
import random

from reference.strategies import USUAL_FEATURES, Author


class SteeringAuthor(Author):
    """`gone` has those whom it has removed from every world, and `present` the last model."""

    def __init__(self, count, features):
        super().__init__(count, features)
        self.growing, self.gone, self.present = True, set(), {}

    def calls(self, model):
        calls = super().calls(model)
        for _ in range(self.count(0, 2)):
            calls += self.steering(model)
        return calls

    def steering(self, model):
        verbs = ["finish", "override", "reload", "reload"]
        if self.may_add():
            verbs += ["replace"] * 2 + ["move"] * 4 * ("home" in self.table)
        match self.pick(verbs):
            case "finish":
                return [("finish", *self.whom(math.inf))]
            case "override":
                own = {"thirst.decay": 0.7} if "thirst" in self.present.get("needs", ()) else {}
                return [("override", self.what_if(model) | own)]
            case "reload":
                self.present = (
                    self.present if self.present and self.chance(15) else self.edited(model)
                )
                return [("reload", self.present)]
            case "move":
                home = self.pick([*self.homes, *self.table["home"][:1], f"new{self.count(0, 2)}"])
                agents = self.whom(self.pick([1, 1, 3]))[1]
                self.homes = [home if at in agents else old for at, old in enumerate(self.homes)]
                return [("move", home, agents)]
        if not self.gone:
            self.gone = set(self.whom(2)[1])
            removal = ("remove", None, sorted(self.gone))
            return [removal] if self.chance(30) else [removal, self.successor(model)]
        return [self.successor(model)]

    def successor(self, model):
        index = self.pick(sorted(self.gone))
        self.gone.remove(index)
        kind, home, own = self.newcomer(model)
        if self.chance(30):
            home, own = self.homes[index], {}
        self.homes.pop()
        self.homes[index] = home
        return "add", kind, home, own | {"replace": index}

    def edited(self, model):
        """The first model with some changes, and with parts that the next may lack again."""
        model = copy.deepcopy(model)
        for place in model.get("places", {}).values():
            place |= self.some(seats=(50, lambda: self.pick([1, 0, 2, 4])))
        for event in model.get("events", {}).values():
            event |= self.some(stacks=(40, lambda: self.count(1, 3)))
        for action in model["actions"].values():
            action |= self.some(participants=(8, lambda: self.count(1, 2)))
            if self.places and self.chance(20):
                action["place"] = self.pick(self.places)
            if "minutes" in action and self.chance(15):
                action["minutes"] = self.number(1, 200)
        if self.chance(65):
            self.add_thirst(model)
        for section in ("needs", "actions", "attributes", "stocks", "events", "agent_types"):
            if section in model and self.chance(40):
                model[section] = dict(reversed(model[section].items()))
        return model

    def add_thirst(self, model):
        model["needs"]["thirst"] = {"decay": self.rate(0.2, 0.6), "start": "0.3 * knack"}
        model["needs"]["thirst"] |= self.some(critical=(50, lambda: 0.35))
        water = {"start": 2, "rate": self.number(0, 2)}
        if self.chance(40) and not self.shares_nothing:
            model["stocks"]["water"] = water | {"capacity": self.number(2, 3)}
        else:
            model["attributes"]["water"] = water | {
                "min": self.number(0, 2),
                "max": self.number(2.1, 3),
            }
        drink = {"rates": {"thirst": 0.9, "need0": 0.2}, "on_start": {"water": -0.1}}
        drink |= {"on_interrupt": {"need0": -0.1}, "cooldown_minutes": self.step}
        ending = self.pick([{"minutes": 2.5 * self.step}, {"until": "thirst >= 1"}])
        model["actions"]["drink"] = drink | ending
        model["actions"]["act0"].setdefault("on_finish", {})["thirst"] = self.number(0, 0.5)
        scope = "agent" if self.shares_nothing else self.pick(["agent", "household"])
        rain = {"per_hour": self.hourly(0.2, 0.8), "hours": self.step / 20, "mood": -0.1}
        model.setdefault("events", {})["rain"] = rain | {"scope": scope, "stacks": self.count(1, 3)}


class ResettingAuthor(SteeringAuthor):
    """It makes `resets_due` resets before any newcomer or move, since those put an end to resets.

    `reset_at` has the minute of each world's last one.
    """

    def __init__(self, count, features):
        super().__init__(count, features)
        self.resets_due, self.reset_at, self.has_first_people = self.count(1, 5), {}, True

    def may_add(self):
        return self.resets_due <= 0

    def calls(self, model):
        homes, calls = list(self.homes), super().calls(model)
        self.has_first_people = self.has_first_people and not any(
            call[0] == "add" or (call[0] == "move" and {homes[i] for i in call[2]} != {call[1]})
            for call in calls
        )
        if self.have_clocks_apart() and self.chance(20):
            calls.append(("refused", ("run", self.step, {"bin_minutes": 1440})))
        return calls + self.reset() if self.chance(50 if self.has_first_people else 15) else calls

    def reset(self):
        worlds = self.pick(
            [None, [self.count(0, self.worlds - 1) for _ in range(self.count(1, 2))]]
        )
        refusal = ("refused", ("reset", worlds))
        if not self.has_first_people:
            return [refusal]
        calls = []
        if part := self.elapsed % self.step:
            calls += [refusal] * self.chance(40)
            calls.append(self.pick([("tick", self.step - part), ("step", self.orders(), 1, True)]))
            self.elapsed += self.step - part
        if self.chance(35):
            calls += [("order", self.pick(self.actions), *self.whom(math.inf)) for _ in range(2)]
        if self.chance(20):
            calls.append(("reset aside", self.chance(50)))
        self.resets_due -= 1
        self.reset_at |= dict.fromkeys(worlds or range(self.worlds), self.elapsed)
        self.gone.clear()
        return [*calls, ("reset", worlds)]

    def have_clocks_apart(self):
        return len({self.reset_at.get(world, 0) for world in range(self.worlds)}) > 1

    def run_arguments(self):
        arguments = super().run_arguments()
        for name in ("bin_minutes", "by") if self.have_clocks_apart() else ():
            arguments.pop(name, None)
        return arguments


def steered_scenario_of(seed, crowd=0, features=USUAL_FEATURES):
    """As `scenario_of`, with finishes, replacements, moves, overrides and reloads."""
    return SteeringAuthor(random.Random(seed).randint, features).scenario(crowd, most_events=12)


def resetting_scenario_of(seed, crowd=0, features=USUAL_FEATURES):
    """As `steered_scenario_of`, with resets and the calls that are refused around them."""
    return ResettingAuthor(random.Random(seed).randint, features).scenario(crowd, most_events=12)
