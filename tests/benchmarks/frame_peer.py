"""A game's frame in plain Python: the household ticked by real seconds, and its mood read."""

from numpy_peer import CHANGE, EAT, IDLE, SLEEP

RATES = (CHANGE * 12).tolist()


class Household:
    """It decides every five game minutes, as the model does, and only moves levels in between."""

    def __init__(self, start, chronotype):
        self.levels, self.chronotype = start.tolist(), chronotype.tolist()
        self.doing = [IDLE] * len(self.levels)
        self.food, self.frames = 14.0, 0

    def tick(self, real_seconds):
        hours = real_seconds / 60
        steps, into_step = divmod(self.frames, round(1 / 12 / hours))
        if into_step == 0:
            self.decide((480 + 5 * steps) % 1440 / 60)
        self.frames += 1
        self.food = min(self.food + 0.6 * hours, 40.0)
        for levels, doing in zip(self.levels, self.doing, strict=True):
            for need, rate in enumerate(RATES[doing]):
                level = levels[need] + rate * hours
                levels[need] = 0.0 if level < 0 else 1.0 if level > 1 else level

    def decide(self, now):
        for person, levels in enumerate(self.levels):
            if self.doing[person] != IDLE and levels[self.doing[person]] >= 1 - 1e-9:
                self.doing[person] = IDLE
            hour = (now - self.chronotype[person]) % 24
            scores = [w * (1 - x) ** 2 for w, x in zip((0.4, 0.3, 0.15, 0.15), levels, strict=True)]
            scores[EAT] *= 2 if 5 <= hour < 8.5 or 12 <= hour < 14 or 18 <= hour < 20 else 0.2
            scores[EAT] *= self.food >= 1
            scores[SLEEP] *= 2 if hour >= 22.5 or hour < 6 else 0.1
            if self.doing[person] == IDLE and max(scores) > 0.05:
                self.doing[person] = scores.index(max(scores))
                self.food -= self.doing[person] == EAT

    @property
    def mood(self):
        return [0.4 * a + 0.3 * b + 0.15 * c + 0.15 * d for a, b, c, d in self.levels]
