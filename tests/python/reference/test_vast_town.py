"""The engine agrees with the reference in a town that it treats as too large for the cache.

That takes more than 16 blocks of 64 agents, and more households than blocks. Each household then
takes its turns while later blocks have yet to choose, or to hold what they bring to a sum.
"""

import random

from reference.agreement import check
from reference.scenario import Scenario
from reference.town import Layout

PEOPLE = 1110
#: Housemates contend for food and money. The sum reads what a turn changes, and `dose` adds it up.
MODEL = {
    "step_minutes": 60,
    "map": {"km": 1},
    "agent_types": {},
    "parameters": {"worried": "hunger < 0.3", "noted": "here_total(food + doing(eat))"},
    "needs": {"hunger": {"decay": 0.23, "start": "uniform(0.05, 1)"}},
    "attributes": {"dose": {"max": 1e6, "rate": "noted"}},
    "stocks": {"food": {"start": 2}, "money": {"start": 12.345}},
    "places": {
        "shop": {
            "scope": "world",
            "parameters": {"tag": 1, "closes": 24},
            "seats": "20 * shop.tag",
            "pull": "exp(-trip.km)",
            "open": "time < shop.closes",
            "keep": 0.5,
        }
    },
    "actions": {
        "walk": {"travel": True, "minutes": "50 * trip.km", "on_start": {"money": "-trip.km"}},
        "eat": {"place": "home", "minutes": 60, "on_start": {"food": -1}, "rates": {"hunger": 0.5}},
        "buy": {"place": "shop", "minutes": 60, "on_start": {"money": -3, "food": 2}},
    },
}
LAYOUT = Layout(
    zones=[0, 1, 2],
    measures={"km": [[0.3, 0.9, 1.7], [1.1, 0.4, 0.8], [1.9, 0.7, 0.5]]},
    venues={
        "kiosk": {"place": "shop", "zone": 0, "tag": 1},
        "grocer": {"place": "shop", "zone": 1, "tag": 2, "closes": 1.5},
        "market": {"place": "shop", "zone": 2, "tag": 3},
    },
)


def test_the_engine_does_what_the_rules_say_in_a_town_of_many_blocks():
    homes = random.Random(0).choices(range(PEOPLE // 3), k=PEOPLE)
    table = {"home": homes, "zone": [home % 3 for home in homes]}
    script = [("tick", 2.5 * 60)]
    seen = check(Scenario(MODEL, {}, PEOPLE, 1, 0, {}, script, table, layout=LAYOUT))
    assert {"compared in full", "lost turn", "full door", "refund", "trip home"} <= seen
    assert {"put out at closing", "another venue drawn", "company at a venue"} <= seen
