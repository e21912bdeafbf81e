"""The plots and the notebook's displays of a model with a town."""

import numpy as np
from display.drawn import collection, rows_of, text_of
from matplotlib.colors import to_hex
from town import hamlet

import needsim as ns
from needsim.display.palette import colour


def test_a_model_shows_its_map_its_places_and_its_travel():
    text = text_of(hamlet.MODEL)
    for part in (
        "map km 1.5",
        "office scope world parameters.jobs 1 size office.jobs keep 1",
        "pull exp(-0.3 * trip.km) open pub.licensed",
        "bath seats 1",
        "travel True",
    ):
        assert part in text
    assert "seats inf" not in text


def test_a_map_shows_its_first_zones_and_its_range():
    assert rows_of(hamlet.town_map())["mid"] == ["3", "1", "2"]
    assert "3 zones, with points" in text_of(hamlet.town_map())
    large = ns.Map(km=np.arange(400).reshape(20, 20), zones=[f"<{at}>" for at in range(20)])
    assert list(rows_of(large)) == ["km", *(f"<{at}>" for at in range(6))]
    assert "without points" in text_of(large)
    assert "km is 0 to 399" in text_of(large)


def test_a_simulation_shows_where_its_agents_are():
    simulation = hamlet.simulation(worlds=2)
    assert text_of(simulation).count("at home") == 4
    simulation.run(hours=1.5)  # The walk from west to east takes 40 minutes from 8:00.
    text = text_of(simulation)
    assert text.count("on the way to work") == 2
    assert "at office bank" in text
    assert "3 zones; office, 2 venues with 2 inside; pub, 2 venues with 0 inside" in text
    simulation.run(hours=3 + 4 / 6)  # Ten minutes after work, those in its zone are home.
    assert text_of(simulation).count("on the way home") == 2


def test_a_result_points_to_what_it_kept_of_the_town():
    def parts(**options):
        text = text_of(hamlet.simulation().run(hours=2, **options))
        return [part for part in (".trips", ".visits", ".plot_map()") if part in text]

    assert parts(bin_minutes=60) == [".trips", ".visits", ".plot_map()"]
    assert parts() == [".trips", ".plot_map()"]
    assert parts(town=False) == []


def test_a_trip_is_a_thin_bar_and_gives_no_drive_its_colour():
    result = hamlet.simulation().run(hours=16)
    ax = result.plot_actogram(agent=0).axes[0]
    walk, work = (collection(ax, name).get_paths()[0].get_extents() for name in ("walk", "work"))
    assert walk.height < work.height / 2
    assert (walk.x0, walk.x1) == (8, work.x0)
    line = result.plot("social", agent=0).axes[0].lines
    assert to_hex(line[0].get_color()) == colour(hamlet.MODEL.action_names.index("drink"))
