"""A network from a CSV file, on the command line."""

import json
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

MODEL = """
[parameters]
gift = 1
[needs.fun]
[attributes.purse]
max = 100000
rate = "network_total(gift)"
"""
PEOPLE = "who,gift\n7,1\nb,10\n07,100\n"
LINKS = "source,target,weight\n7,b,0.5\n07,b,2\n"
#: After an hour: the mean over the three of what each gets from its neighbours.
BOTH_WAYS = (0.5 * 10 + (0.5 * 1 + 2 * 100) + 2 * 10) / 3
HOUR = ["--days", str(1 / 24)]


@pytest.fixture
def with_links(needsim):
    def call(content, command, *more, people=("--population", "p.csv", "--id", "who")):
        Path("m.toml").write_text(MODEL)
        Path("p.csv").write_text(PEOPLE)
        Path("l.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return needsim(command, "m.toml", *people, "--network", "l.csv", *HOUR, *more)

    return call


def purse(outcome):
    status, out, err = outcome
    assert (status, err) == (0, "")
    return json.loads(out)["purse.last"]


@pytest.mark.parametrize(
    "content",
    [
        LINKS,
        LINKS.replace("\n", "\r\n").encode("utf-8-sig"),
        LINKS.replace(",", ";").replace(".", ","),
        LINKS.replace(",", "\t").encode("utf-16"),
        LINKS.replace("source,target,weight", "From, To, Weight"),
        LINKS.partition("\n")[2],
        LINKS.partition("\n")[2].replace(",", " "),
        "Links from one to another\n\n" + LINKS,
        "Links from one to another\n" + LINKS.replace(",", " "),
        "# Nodes: 3, Edges: 2\n# FromNodeId\tToNodeId\tWeight\n7\tb\t0.5\n07\tb\t2\n",
        "# From the club to us\n7  b\t0.5 \n# And later\n 07 b 2\n",
        "% sym weighted\n% 2 3 3\n7 b 0.5\n07 b 2\n",
        "# weight,source,target\n0.5,7,b\n2,07,b\n".replace("# ", "#"),
        "# weight,source,target\n0.5,7,b\n2,07,b\n",
        "#Nodes: 3\n#Edges: 2\n7 b 0.5\n07 b 2\n",
        'source,target,weight,about\n7,b,0.5,{"since": 2010}\n07,b,2,{}\n',
        "7;b;0,5\n07;b;2,0\n",
        "7 b 0,5\n07 b 2,0\n",
        "7 b {'WEIGHT': 0.5}\n07 b {'Weight': 2}\n",
        LINKS + "b,07,2\nb,7,0.5\n",
        "# Directed graph\n" + LINKS + "b,07,2\nb,7,0.5\n",
        *(LINKS.replace("source,target", ends) for ends in ("src,dst", "From_ID,To_ID", "V1,V2")),
        '"from" "to" "weight"\n"1" "7" "b" 0.5\n"2" "07" "b" 2\n',
        "from\tto\tweight\n1\t7\tb\t0.5\n2\t07\tb\t2\n",
        LINKS + "\nSource: our survey,,\n",
        ",weight,target,kind,source\n0,0.5,b,kin,7\n1,2,b,friend,07\n\n",
    ],
)
def test_links_read_the_same_however_the_file_was_saved(with_links, content):
    assert purse(with_links(content, "run", "--json")) == pytest.approx(BOTH_WAYS)


@pytest.mark.parametrize("name", ["l.txt", "l.gz", "l.bz2"])
@pytest.mark.parametrize("delimiter", " ,\t")
@pytest.mark.parametrize("write", [nx.write_edgelist, nx.write_weighted_edgelist])
def test_links_are_read_as_networkx_writes_them(with_links, write, delimiter, name):
    graph = nx.Graph()
    graph.add_edge("7", "b", weight=np.float64(0.5), kind='old, "good" friend', since=2010)
    graph.add_edge("07", "b", weight=2)
    write(graph, name, delimiter=delimiter)
    assert purse(with_links("", "run", "--json", "--network", name)) == pytest.approx(BOTH_WAYS)


def test_an_edge_without_attributes_weighs_one_and_pythons_point_is_decimal(with_links):
    outcome = with_links("7 b {}\n07 b {'weight': 1.125}\n", "run", "--json", "--decimal=,")
    assert purse(outcome) == pytest.approx((11 + 1.125 * 110) / 3)


@pytest.mark.parametrize(("mark", "weight"), [(".", 1.05), (",", 1050)])
def test_a_weight_that_could_be_in_thousands_asks_for_the_mark(with_links, mark, weight):
    assert "--decimal" in with_links("7;b;1.050\n", "run")[2]
    outcome = with_links("7;b;1.050\n", "run", "--json", "--decimal", mark)
    assert purse(outcome) == pytest.approx(weight * 11 / 3)


def test_the_source_of_a_directed_link_reads_its_target(with_links):
    outcome = with_links(LINKS + "b,7,3\n", "run", "--json", "--directed")
    assert purse(outcome) == pytest.approx((0.5 * 10 + 2 * 10 + 3 * 1) / 3)


def test_gephis_numbers_for_its_links_are_no_weights(with_links):
    outcome = with_links("Source,Target,Type,Id\n7,b,Directed,5\n", "run", "--json", "--directed")
    assert purse(outcome) == pytest.approx(10 / 3)


def test_people_may_be_called_as_columns_are(with_links):
    Path("q.csv").write_text("who,gift\nv1,1\nv2,10\n")
    outcome = with_links("v1,v2\n", "run", "--json", "--population=q.csv")
    assert purse(outcome) == pytest.approx(11 / 2)


def test_without_ids_links_are_by_place_and_weigh_one(with_links):
    outcome = with_links("source,target\n0,4\n2,2\n", "run", "--json", people=["--agents=5"])
    assert purse(outcome) == pytest.approx(3 / 5)


@pytest.mark.parametrize(
    ("in_people", "in_links"), [("%d", "%.18e"), ("%d", "%.1f"), ("%.1f", "%d")]
)
def test_whole_ids_may_have_become_floats_in_one_file(with_links, in_people, in_links):
    np.savetxt("q.csv", [[70, 1], [0, 10], [5, 100]], in_people, ",", header="who,gift")
    np.savetxt("k.txt", [[70, 0, 3]], in_links, header="source target weight")
    outcome = with_links("", "run", "--json", "--population=q.csv", "--network=k.txt")
    assert purse(outcome) == pytest.approx(3 * 11 / 3)


def test_r_may_have_written_a_round_id_as_a_power(with_links):
    Path("q.csv").write_text("who,gift\n99999,1\n100000,10\n")
    outcome = with_links("from,to\n99999,1e+05\n", "run", "--json", "--population=q.csv")
    assert purse(outcome) == pytest.approx(11 / 2)


def test_sweep_and_tune_take_the_same_links(with_links):
    out = with_links(LINKS, "sweep", "--vary=purse.start=5", "--metric=purse.last")[1]
    assert float(out.split(",")[-1]) == pytest.approx(5 + BOTH_WAYS)
    out = with_links(LINKS, "tune", "--bound=purse.start=0:50", "--target=purse.last=99", "--json")
    assert json.loads(out[1])["values"]["purse.start"] == pytest.approx(99 - BOTH_WAYS, abs=2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINKS + "b,c,1\n", "line 4: the target 'c' is no id"),
        (LINKS + "b,7,1\n", "line 4: repeats the link of line 2;.*--directed"),
        (LINKS + "7,b,1\n", "line 4: repeats the link of line 2; remove one"),
        (LINKS + "b,b,-1\n", "'weight', line 4: must be finite"),
        (LINKS + "b,b,\n", "'weight', line 4: the value is missing; fill it in"),
        (LINKS + "b,b,high\n", "'weight', line 4: .*'high'; write a plain number$"),
        (LINKS + "b,b\n", "line 4: ends before the column 'weight'"),
        (LINKS.replace("weight", "strength"), "'strength' is not read; name it weight"),
        ("source;target;strength\n7;b;\n07;b;2,5\n", "'strength' is not read"),
        ("# From To Time\n7 b 1700000000\n", "'time' is not read"),
        ("7 b {'strength': 2}\n", "line 1: 'strength' is not read"),
        ("7 b {'weight': exit()}\n", "line 1: cannot read the attributes"),
        ("# A club\n7 b {'weight': -1}\n", "'weight', line 2: must be finite"),
        ("#\tsource\ttarget\n7\tb\t07\n", "line 1: names 2 columns, but line 2 has 3"),
        ("# Directed graph\n7 b\n", "line 1: says that links go one way; give --directed"),
        ("% asym unweighted\n7 b\n", "line 1: says that links go one way"),
        ("Source,Target,Type\n7,b,Undirected\n07,b,Directed\n", "line 3: says that links go one"),
        ("x,b\n7,b,1\n", "line 1: expected the columns' names"),
        ("7,b,1\n" + LINKS, "line 1: may be a link"),
        (LINKS + "b,07,2\nb,7,3\n", "line 4: repeats the link of line 3"),
        (LINKS.replace("source,target", "person,friend"), "line 1: expected the columns' names"),
        ("7,b\n07,b,2\n", "line 2: '2' is in column 3"),
        ("", "line 1: expected the columns' names"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_the_fix(with_links, content, message):
    status, out, err = with_links(content, "run")
    assert (status, out) == (2, "")
    assert re.search(f"l.csv: .*{message}", " ".join(err.split()))


def test_links_by_an_id_that_was_not_named_ask_for_it(with_links):
    assert "--id COLUMN" in with_links(LINKS, "run", people=["--population=p.csv"])[2]


def test_a_model_that_reads_a_network_asks_for_the_option(needsim):
    Path("m.toml").write_text(MODEL)
    assert needsim("check", "m.toml")[0] == 0
    assert "give --network FILE" in " ".join(needsim("run", "m.toml")[2].split())
