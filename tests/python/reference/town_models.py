"""Random towns: world places, travel actions and sums, mixed into any model."""

from reference.models import ModelAuthor
from reference.town import Layout


class TownModelAuthor(ModelAuthor):
    """`sites` has the world places that every model of the scenario has, and `modes` its travel.

    Each venue has its own `tag`. A world's fields read `boom`, which is equal across a world.
    """

    def declare(self):
        self.features |= {"households"} if self.chance(70) else set()
        super().declare()
        self.sites = [f"site{n}" for n in range(self.pick([2, 1, 2, 1, 2, 3, 0]))]
        self.modes = [f"go{n}" for n in range(self.pick([2, 1, 2, 1, 3, 0, 0]))]
        self.modes = self.modes or ["go0"] * (not self.sites)
        self.measures = {"km": self.number(0.3, 2)} | self.some(toll=(30, lambda: 0.25))
        if self.places and self.chance(15):
            self.places[0] = "home"
        # A sum cannot read a sum, so it may read mood or `open` only if that reads none.
        self.mood_reads_a_sum, self.open_reads_a_sum = self.chance(30), self.chance(50)
        self.sums = [self.sum(f) for f in ("here_total", "here_mean", "world_mean")]
        self.sums = [each for each in self.sums if self.chance(75)]
        self.means = [each for each in self.sums if each.startswith("world_mean")]
        # Long cooldowns leave people idle, so that they go home.
        self.is_leisurely = self.chance(35)
        self.layout = self.lay_out()

    def lay_out(self):
        zones = self.noise.sample(self.pick([range(90), "abcdefgh"]), self.pick([3, 2, 4, 1, 0]))
        measures = {
            name: [[self.number(0.05, 2.5) for _ in zones] for _ in zones] for name in self.measures
        }
        places = [site for site in self.sites for _ in range(self.pick([2, 1, 3, 2, 4, 0]))]
        self.has_fair = self.chance(40)
        places += ["fair"] * self.count(0, 2) * self.has_fair
        self.noise.shuffle(places)
        ids, rows = self.noise.sample(range(100, 200), len(places)), []
        for tag, place in enumerate(places, 1):
            row = {"place": place, "tag": tag} | self.some(
                room=(70, lambda: self.pick([1, 1, 2, 3, 0])),
                area=(60, lambda: self.number(0.2, 3)),
                phase=(75, lambda: self.number(0, 1)),
            )
            if place in places[: tag - 1] and self.chance(10):
                row["area"] = 0
            rows.append(row | ({"zone": self.noise.choice(zones)} if zones else {}))
        names = ids if self.chance(50) else [f"v{number}" for number in ids]
        return Layout(zones, measures, dict(zip(names, rows, strict=True)))

    def sum(self, function, stands=True):
        terms = [
            lambda: self.share(self.writable),
            lambda: "1",
            lambda: f"doing({self.pick(self.actions + self.modes)})",
            lambda: "knack * luck",
            lambda: f"time >= {self.moment()}",
            lambda: f"{self.share(self.writable)} >= {self.number(0.2, 0.8)}",
            lambda: f"0.5 * {self.position()} + hour / 48",
            *[lambda: "mood"] * (not self.mood_reads_a_sum),
            *[lambda: "bustle"] * self.uses("aggregates"),
            # NaN for those who are not alive, which only a sum that stands takes for 0.
            *[lambda: "sqrt(2 * alive - 1) * knack"] * (stands and self.uses("life")),
        ]
        return f"{function}({self.pick(terms)()})"

    def position(self, may_read_a_sum=False):
        """A number of about 0..1 that tells where an agent is, or what it has in mind."""
        choices = ["at(home)", "home.km / 2.5", "trip.km / 2.5"]
        for site in self.sites:
            choices += [f"at({site})", f"{site}.km / 2.5", f"{site}.phase"]
            choices += [f"{site}.open"] * (may_read_a_sum or not self.open_reads_a_sum)
        return self.pick(choices)

    def surroundings(self):
        """The same, or one that tells who is there."""
        if self.sums and self.chance(50):
            return f"min({self.pick(self.sums)} / 2, 1.5)"
        return self.position(may_read_a_sum=True)

    def live(self, number):
        if self.chance(20):
            return f"{number} * (0.5 + {self.surroundings()})"
        return super().live(number)

    def condition(self):
        if self.chance(20):
            return f"{self.surroundings()} {self.pick(['<', '>='])} {self.number(0.1, 0.9)}"
        return super().condition()

    def shared_condition(self):
        if self.chance(20):
            inner = self.pick([*self.means, f"mean({self.surroundings()})"])
            return f"{inner} > {self.number(0.1, 0.9)}"
        return super().shared_condition()

    def mood(self):
        near = self.surroundings() if self.mood_reads_a_sum else self.position()
        return f"{super().mood()} + {self.number(-0.2, 0.2)} * {near}"

    def tally(self):
        return " + ".join([super().tally(), "trip.km", self.position(), *self.sums])

    def survey(self):
        """It may have a sum that the model lacks."""
        new = self.sum(self.pick(["here_total", "here_mean", "world_mean"]), stands=False)
        return f"{super().survey()} + {self.pick([new, new, *self.sums])}"

    def shifts(self, site):
        """It is open for some steps in every few, and each venue at its own times."""
        period = self.step / 60 * self.number(4, 14)
        return f"(time / {period} + {site}.phase) % 1 < {self.number(0.45, 0.9)}"

    def opening(self, site):
        hours, means = self.shifts(site), self.means * 2 * self.open_reads_a_sum
        choices = [hours, hours, f"{hours} or boom > 1.2", f"{site}.phase < 0.6", True]
        choices += [f"{hours} and {mean} < {self.number(0.5, 1)}" for mean in means]
        return self.pick([*choices, f"between(hour - {site}.phase, 8.4, 23)"])

    def keeping(self):
        return self.pick([self.number(0, 1), 1, self.live(0.5), self.condition()])

    def seating(self, site):
        return self.pick([f"{site}.room", f"{site}.room", 1, f"floor(boom * {site}.room + 0.5)"])

    def site(self, name):
        parameters = {"tag": 0, "room": self.count(1, 2), "area": "2 * boom", "phase": 0.3125}
        pulls = ["exp(-boom * trip.km)", "(0.2 + trip.km) ** -2", "0.1 + (trip.km < 1)", 3]
        return {"scope": "world", "parameters": parameters} | self.some(
            size=(70, lambda: self.pick([f"{name}.area", f"{name}.area ** boom", 2])),
            seats=(80, lambda: self.seating(name)),
            pull=(70, lambda: self.pick(pulls)),
            open=(75, lambda: self.opening(name)),
            keep=(65, self.keeping),
        )

    def place(self):
        return super().place() | self.some(approach=(50, lambda: True))

    def whereabouts(self):
        return self.pick([*self.sites * 3, "home", *self.places])

    def action(self, index):
        action = super().action(index)
        if self.chance(35 if "place" in action or "participants" in action else 75):
            action["place"] = self.whereabouts()
        if action.get("place") in self.sites:
            action.pop("participants", None)
        if self.chance(50):
            # Short stays make many trips.
            action["minutes"] = self.live(self.step * self.number(0.3, 3))
        if self.is_leisurely:
            action["cooldown_minutes"] = self.step * self.number(3, 12)
        return action

    def mode(self):
        lengths = [*(f"trip.{name}" for name in self.measures), "stretch"]

        def by_distance(number):
            return f"({self.live(number)}) * {self.pick(lengths)}"

        own = [name for name in self.writable if name not in self.stocks]
        tables = {}
        for timing in ("rates", "on_start", "on_finish", "on_interrupt"):
            if self.chance(35):
                level = self.pick(own if timing == "rates" else self.writable)
                tables[timing] = {level: by_distance(self.width(level) * self.number(-0.1, 0.1))}
        if self.supplies and self.chance(35):
            tables.setdefault("on_start", {})[self.pick(self.supplies)] = by_distance(-0.25)
        minutes = self.pick([*[by_distance(self.step * self.number(0.3, 2))] * 3, 0, 2 * self.step])
        reach = f"trip.km {self.pick(['<', '>'])} {self.number(0.5, 2)}"
        return {"travel": True, "minutes": minutes, **tables} | self.some(
            when=(35, lambda: self.pick([reach, self.condition()])),
            preference=(50, lambda: self.pick([2, by_distance(1), self.live(1.5)])),
            until=(10, self.condition),
            cooldown_minutes=(15, lambda: self.pick([2 * self.step, self.trait(1, 4 * self.step)])),
            interruptible=(15, lambda: False),
        )

    def add_fair(self, model, scope):
        """A place, with an action that relieves well. The next model may lack both."""
        fair = self.site("fair") if scope == "world" else {"seats": 2}
        model["places"]["fair"] = fair
        browse = {
            "place": "fair",
            "rates": {"need0": self.number(0.5, 0.9)},
            "minutes": 2.5 * self.step,
        }
        model["actions"]["browse"] = browse | {"preference": 3, "on_interrupt": {"need0": -0.05}}

    def add_stroll(self, model, is_travel):
        """An action that one model has as travel, and another at a place."""
        stroll = {
            "minutes": 2.5 * self.step,
            "rates": {"need0": self.number(0.2, 0.4)},
            "preference": 2.5,
        }
        own = {"travel": True} if is_travel else {"place": self.whereabouts()}
        model["actions"]["stroll"] = stroll | own

    def add_errand(self, model):
        """An action whose cost has suppliers at venues, in a chain of two or three."""
        model["attributes"] |= {name: {"min": 0, "max": 3} for name in ("bread", "coins")}
        tables = {
            "dine": {"on_start": {"bread": -1}, "on_finish": {"need0": self.number(0.1, 0.3)}},
            "buy": {"on_start": {"coins": -self.count(0, 1)}, "on_finish": {"bread": 1}},
            "earn": {"on_finish": {"coins": 1}},
        }
        market = max(self.sites, key=lambda site: len(self.layout.venues_of(site)))
        model["places"][market]["open"] = self.shifts(market)
        places = self.whereabouts(), market, self.pick(self.sites)
        for (name, own), place in zip(tables.items(), places, strict=True):
            model["actions"][name] = own | {"place": place, "minutes": self.step, "preference": 4}

    def model(self):
        model = super().model()
        model["map"] = self.measures
        model["parameters"] |= {"boom": 1.125, "stretch": "trip.km * knack"}
        model["places"] = model.get("places", {}) | {site: self.site(site) for site in self.sites}
        model["actions"] |= {name: self.mode() for name in self.modes}
        if self.sites and self.chance(35):
            self.add_errand(model)
        if self.has_fair:
            self.add_fair(model, "world")
        if self.chance(25):
            self.add_stroll(model, self.chance(50))
        first, *rest = model["actions"].items()
        model["actions"] = dict([first, *self.noise.sample(rest, len(rest))])
        if self.mood_reads_a_sum:
            model["mood"] = self.mood()
        return model

    def override(self, model):
        paths = {f"{site}.keep": (0, 1.2) for site in self.sites}
        for mode in self.modes:
            paths |= {f"{mode}.preference": (-1, 3), f"{mode}.minutes": (0, 3 * self.step)}
        return self.pick(paths.items()) if self.chance(20) else super().override(model)

    def condition_overrides(self):
        """For a type or a fork. They read distances that the model itself may not."""
        table, need = super().condition_overrides(), self.pick(self.needs)
        if self.modes and self.chance(50):
            fields = {"minutes": self.step / 2, "preference": 1, f"rates.{need}": 0.1}
            fields |= {f"on_start.{supply}": -0.2 for supply in self.supplies[:1]}
            name, scale = self.pick(fields.items())
            table[f"{self.pick(self.modes)}.{name}"] = f"{scale} * {self.distances()}"
        if self.chance(30):
            paths = [f"{need}.decay", f"{self.pick(self.actions)}.preference"]
            table[self.pick(paths)] = f"0.2 * {self.distances()}"
        return table

    def distances(self):
        ends = ["trip", "home", *self.sites]
        one, other = (f"{self.pick(ends)}.{self.pick(self.measures)}" for _ in range(2))
        return f"({self.number(0.1, 0.5)} + {one} + {other} / 2)"

    def world_override(self):
        """As `override`, for a path that must be equal across a world."""
        paths = {"boom": (0.6, 1.6)}
        for site in self.sites:
            paths |= {f"{site}.room": range(3), f"{site}.seats": range(3)}
            paths |= {f"{site}.phase": (0, 1), f"{site}.area": (0.1, 4), f"{site}.open": range(2)}
        return self.pick(paths.items())
