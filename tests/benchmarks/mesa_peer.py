"""The two benchmark models in Mesa, with the arguments and results of numba_peer."""

import math

import mesa
import numpy as np
from numpy_peer import CHANGE, EAT, IDLE, SLEEP

CHANGES = CHANGE.tolist()


class Decaying(mesa.Agent):
    def __init__(self, model, levels):
        super().__init__(model)
        self.levels, self.total, self.least = levels, 0.0, 1.0

    def decay(self, rates):
        a, b, c, d = self.levels = [
            max(x - r, 0.0) for x, r in zip(self.levels, rates, strict=True)
        ]
        mood = 0.4 * math.sqrt(a) + 0.3 / (1 + math.exp(4 - 10 * b)) + 0.15 * (c + 1 - (1 - d) ** 2)
        self.total += mood
        self.least = min(self.least, mood)


def decay(start, steps):
    model = mesa.Model()
    people = [Decaying(model, levels) for levels in start.T.tolist()]
    for step in range(steps):
        tired = 0.025 + 0.015 * math.cos(2 * math.pi * (480 + step + 0.5) / 1440)
        model.agents.do("decay", [rate / 60 for rate in (0.03, tired, 0.02, 0.035)])
    return np.array([(person.total / steps, person.least) for person in people]).T


class Resident(mesa.Agent):
    def __init__(self, model, levels, chronotype):
        super().__init__(model)
        self.levels, self.chronotype = levels, chronotype
        self.doing, self.last_meal = IDLE, -1
        self.mood, self.hungriest, self.asleep, self.meals = 0.0, 1.0, 0, 0

    def choose(self, hour, queue):
        """Starts the best action but eating, and queues for a meal if that would be better."""
        hunger, energy, social, fun = self.levels
        critical = hunger <= 0.15
        if self.doing == EAT or (self.doing != IDLE and not critical):
            return
        hour = (hour - self.chronotype) % 24
        mealtime = 5 <= hour < 8.5 or 12 <= hour < 14 or 18 <= hour < 20
        eat, best = 0.4 * (1 - hunger) ** 2 * (2.0 if mealtime else 0.2), 0.05
        if self.doing == IDLE:
            sleep = 0.3 * (1 - energy) ** 2 * (2.0 if hour >= 22.5 or hour < 6 else 0.1)
            others = (sleep, 0.15 * (1 - social) ** 2, 0.15 * (1 - fun) ** 2)
            if max(others) > best:
                best = max(others)
                self.doing = SLEEP + others.index(best)
        if critical or (eat > 0.05 and eat >= best):
            queue.append((not critical, -eat, self.last_meal, self.unique_id, self))

    def live(self):
        moved = zip(self.levels, CHANGES[self.doing], strict=True)
        a, b, c, d = self.levels = [min(max(x + change, 0.0), 1.0) for x, change in moved]
        self.mood += 0.4 * a + 0.3 * b + 0.15 * c + 0.15 * d
        self.hungriest = min(self.hungriest, a)
        self.asleep += self.doing == SLEEP
        if self.doing != IDLE and self.levels[self.doing] >= 1 - 1e-9:
            self.doing = IDLE


def _home(start, chronotype, steps):
    model, food = mesa.Model(), 14.0
    people = [Resident(model, *own) for own in zip(start, chronotype, strict=True)]
    for step in range(steps):
        queue = []
        model.agents.do("choose", (480 + 5 * step) % 1440 / 60, queue)
        for *_, person in sorted(queue):
            if food >= 1 - 1e-9:
                food, person.doing, person.last_meal = max(food - 1, 0.0), EAT, step
                person.meals += 1
        food = min(food + 0.05, 40.0)
        model.agents.do("live")
    return [
        (one.mood / steps, one.hungriest, one.asleep * 24 / steps, one.meals * 288 / steps)
        for one in people
    ]


def household(start, chronotype, steps):
    homes = zip(start.tolist(), chronotype.tolist(), strict=True)
    return np.moveaxis(np.array([_home(*home, steps) for home in homes]), -1, 0)
