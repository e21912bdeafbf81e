"""`Result.plot_map`, on a town whose trips can be counted by hand."""

import numpy as np
import pandas as pd
import pytest
from display.drawn import collection, words
from matplotlib import pyplot
from matplotlib.colors import to_hex
from town import hamlet

import needsim as ns
from needsim.display.palette import colour

#: Of the four, two work at the mill in "mid" and two at the bank in "east". The run ends before
#: the pubs are wanted.
HOURS = 10
DAYS = HOURS / 24


def morning(bin_minutes=60, **options):
    return hamlet.simulation(**options).run(hours=HOURS, bin_minutes=bin_minutes)


def circles(figure):
    drawn = collection(figure.axes[0], "venues")
    return dict(zip(map(tuple, drawn.get_offsets().tolist()), drawn.get_sizes(), strict=True))


def arrows(figure):
    """The width of each, by the x at which it begins and ends."""
    drawn = (each for each in figure.axes[0].patches if each.get_label() == "flow")
    return {
        tuple(x for x, _ in each._posA_posB): each.get_arrowstyle().tail_width for each in drawn
    }


def key(figure):
    legend = figure.axes[0].get_legend()
    names = (text.get_text() for text in legend.get_texts())
    return dict(zip(names, legend.legend_handles, strict=True))


def test_a_circles_area_is_its_visits_on_the_legends_scale():
    own = hamlet.venues(x=[0, 1, 5, 6], y=[7, 8, 9, 3])
    people = hamlet.people(office=["mill", "bank", "bank", "bank"])
    figure = morning(venues=own, agents=people).plot_map()
    a_visit_a_day = key(figure)["5 visits a day"].get_markersize() ** 2 / 5
    assert circles(figure) == pytest.approx(
        {(1, 8): a_visit_a_day / DAYS, (5, 9): 3 * a_visit_a_day / DAYS}
    )
    assert collection(figure.axes[0], "empty").get_offsets().tolist() == [[0, 7], [6, 3]]
    assert to_hex(collection(figure.axes[0], "venues").get_facecolor()[0]) == colour(0)
    assert {"office", "pub", "no visits", *hamlet.ZONES} <= {*words(figure)}


def test_arrows_are_the_weighted_trips_to_venues_in_other_zones():
    figure = morning().plot_map()
    a_trip_a_day = key(figure)["2 trips a day"].get_linewidth() / 2
    # a weighs 1 and goes from east to mid, and b weighs 2 and goes from west to east.
    expected = {(4, 2): a_trip_a_day / DAYS, (0, 4): 2 * a_trip_a_day / DAYS}
    assert arrows(figure) == pytest.approx(expected, rel=1e-5)
    fewer = morning().plot_map(flows=1)
    assert list(arrows(fewer)) == [(0, 4)]
    assert "the 1 largest of 2" in fewer.axes[0].get_title("left")
    assert not arrows(morning().plot_map(flows=0))


def test_without_bins_a_circle_is_the_trips_to_a_place_in_a_zone():
    figure = morning(bin_minutes=None).plot_map("office")
    (_, mill), (_, bank) = sorted(circles(figure).items())
    assert mill / bank == pytest.approx((1 + 4) / (2 + 0.5))
    assert figure.axes[0].get_title("left").startswith("Trips to each zone's venues")


def test_venues_without_points_lie_apart_and_nearest_to_their_own_zone():
    many = pd.DataFrame({"place": "pub", "zone": np.repeat(hamlet.ZONES, [1, 5, 60])})
    figure = morning(venues=many, agents=4).plot_map("pub")
    at = np.asarray(collection(figure.axes[0], "empty").get_offsets())
    nearest = np.abs(at[:, :1] - [0, 2, 4]).argmin(axis=1)
    assert nearest.tolist() == [0] + [1] * 5 + [2] * 60
    apart = np.linalg.norm(at[:, None] - at, axis=2) + np.eye(len(at))
    assert apart.min() > 0.1


def test_worlds_are_averaged_unless_one_is_asked_for():
    sim = hamlet.simulation(worlds=2)
    sim.override({"work.when": np.array([[1.0], [0.0]])})
    result = sim.run(hours=HOURS, bin_minutes=60)
    mean, first = result.plot_map(), result.plot_map(world=0, scale_of=result)
    assert circles(first) == pytest.approx({at: 2 * size for at, size in circles(mean).items()})
    assert arrows(first) == pytest.approx({at: 2 * w for at, w in arrows(mean).items()}, rel=1e-5)
    assert "mean of 2 worlds" in mean.axes[0].get_title("left")
    assert "no visits" in key(result.plot_map(world=-1))


def test_venues_with_points_need_none_from_the_map():
    bare, own = ns.Map(km=hamlet.KM, zones=hamlet.ZONES), hamlet.venues(x=[0, 1, 5, 6], y=2)
    figure, ax = pyplot.subplots()
    assert morning(map=bare, venues=own).plot_map(ax=ax) is figure
    assert {*circles(figure)} == {(1, 2), (5, 2)}
    assert not arrows(figure)
    with pytest.raises(ValueError, match=r"no points at which to draw; give the map points"):
        morning(map=bare).plot_map()
    with pytest.raises(ValueError, match="the venue 'bank' has no point"):
        morning(map=bare, venues=own.assign(x=[0, 1, None, 6])).plot_map()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"places": "pubs"}, KeyError, "no place 'pubs'.*'pub'"),
        ({"places": "bath"}, KeyError, "no place 'bath' with scope"),
        ({"places": 3}, TypeError, "a name or a list of names"),
        ({"flows": -1}, ValueError, "flows must be 0 or more"),
        ({"world": 1}, ValueError, "world must be at most 0"),
        ({"scale_of": 3}, TypeError, "scale_of must be the Result"),
    ],
)
def test_bad_arguments_are_refused_before_a_figure_is_made(arguments, error, message):
    with pytest.raises(error, match=message):
        morning().plot_map(**arguments)
    assert not pyplot.get_fignums()


def test_a_run_with_nothing_to_draw_says_why(household):
    with pytest.raises(ValueError, match="no venues to draw"):
        ns.Simulation(household, 1).run(hours=1).plot_map()
    with pytest.raises(ValueError, match="leave out town=False"):
        hamlet.simulation().run(hours=1, town=False).plot_map()
    with pytest.raises(ValueError, match="no step ended"):
        hamlet.simulation().run(hours=0.01).plot_map()
    with pytest.raises(ValueError, match="only one of the two runs counted visits"):
        morning().plot_map(scale_of=morning(bin_minutes=None))
