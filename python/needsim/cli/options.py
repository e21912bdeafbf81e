"""The command's arguments and its help."""

import argparse
from typing import Any, NoReturn

from needsim.base.version import __version__
from needsim.cli import values
from needsim.examples import example_names

_EXAMPLES = """examples:
  needsim run household                    four people for a week
  needsim example household > mine.toml    start a model of your own
  needsim check mine.toml                  look for mistakes, without running
  needsim run mine.toml --plot week.png    run it and draw it
  needsim sweep mine.toml --vary food.rate=0.3,0.6 --metric mood.mean
  needsim tune mine.toml --bound hunger.decay=0.02:0.2 --target eat.starts_per_day=2"""

_RUN_EXAMPLES = """examples:
  needsim run household --days 30 --plot month.png
  needsim run household --set food.rate=0.3 --set "eat.until=hunger >= 0.9"
  needsim run household --measure "starving=hunger < 0.1"
  needsim run village --agents adult=2,child=2
  needsim run village --population people.csv --household home --type age_group
  needsim run mine.toml --map km.csv --venues venues.csv --trips trips.csv \\
      --population people.csv --household hh --home zone
  needsim run mine.toml --worlds 100 --json > metrics.json"""

_SWEEP_EXAMPLES = """examples:
  needsim sweep household --vary food.rate=0.2,0.4,0.6 --metric mood.mean > mood.csv
  needsim sweep household --vary food.rate=0.1:0.8:15 --metric hunger.min --plot hunger.png
  needsim sweep household --vary "eat.until=hunger >= 0.8,hunger >= 1" --worlds 50"""

_TUNE_EXAMPLES = """examples:
  needsim tune household --bound hunger.decay=0.02:0.2 --target eat.starts_per_day=2
  needsim tune mine.toml --bound food.rate=0.01:10:log --target hunger.min=0.2: --write mine.toml

The exit status is 1 if a target is not met."""

#: The options that name a column of the population's file, with what it holds.
COLUMNS = {
    "household": "households, each of which has its own stocks",
    "type": "agent types",
    "weight": "survey weights",
    "name": "names",
    "id": "ids",
    "home": "the map's zones in which people live",
}

_PICTURE = "to a .png, .svg or .pdf file"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def build_parser() -> argparse.ArgumentParser:
    """The parser of all the commands. It raises ValueError for a mistake."""
    names = ", ".join(example_names())
    parser = _Parser(
        prog="needsim", description="Simulate agents that are driven by needs.", epilog=_EXAMPLES
    )
    parser.add_argument("--version", action="version", version=f"needsim {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(name: str, purpose: str, examples: str) -> argparse.ArgumentParser:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        return commands.add_parser(name, help=purpose, description=description, epilog=examples)

    run = command("run", "run a model, and print its metrics and diagnosis", _RUN_EXAMPLES)
    _add_output(run, "the run", "only {metric: value}")
    _add_outings(run)

    sweep = command("sweep", "print a model's metrics at many values, as CSV", _SWEEP_EXAMPLES)
    _add_sweeping(sweep)
    _add_output(sweep, "each metric against the first path", "a list of the rows")

    tune = command("tune", "find the numbers at which a model meets targets", _TUNE_EXAMPLES)
    _add_tuning(tune)
    _add_output(tune, "a run of the tuned model", "the values, the metrics and what is met")

    check = command(
        "check",
        "check a model and its tables, and warn of likely mistakes, without running it",
        "examples:\n  needsim check mine.toml\n"
        "  needsim check mine.toml --map km.csv --venues venues.csv",
    )
    check.set_defaults(agents=None, set=[], measure=[])
    export = command(
        "export",
        "write a model as the JSON file that a game loads",
        "example:\n  needsim export mine.toml Assets/mine.json",
    )
    for each in (run, sweep, tune, check, export):
        each.add_argument(
            "model", metavar="MODEL", help=f"a TOML or JSON model file, or an example: {names}"
        )
    export.add_argument("file", metavar="FILE.json", help="the file to write")
    for each in (sweep, tune):
        each.add_argument(
            "--checkpoint",
            metavar="FILE",
            help="keep finished work there, so that the same command again does only the rest",
        )
    for each in (run, sweep, tune):
        _add_simulating(each)
    for each in (run, sweep, tune, check):
        _add_population(each)
        _add_network(each)
        _add_town(each)

    example = command(
        "example",
        "print the TOML of an example model",
        "example:\n  needsim example household > mine.toml",
    )
    example.add_argument("name", metavar="NAME", help=f"one of {names}")
    return parser


def _repeated(options: Any, name: str, read: Any, form: str, purpose: str, **more: Any) -> None:
    more = {"action": "append", "default": [], **more}
    options.add_argument(name, type=read, metavar=form, help=f"{purpose}; may be repeated", **more)


def _add_sweeping(parser: argparse.ArgumentParser) -> None:
    _repeated(
        parser,
        "--vary",
        values.varied,
        "PATH=A,B,C",
        "a path's values, each as in --set, or evenly spaced as LOW:HIGH:COUNT[:log]",
        required=True,
    )
    _repeated(
        parser, "--metric", values.metrics, "NAME", "what to print (default: all)", action="extend"
    )
    parser.add_argument(
        "--by", metavar="COLUMN", help="a row for each group: by type, or by a population's column"
    )


def _add_tuning(parser: argparse.ArgumentParser) -> None:
    _repeated(
        parser,
        "--bound",
        values.bound,
        "PATH=LOW:HIGH",
        "a path to tune, and where to search; add :log for a log scale",
        required=True,
    )
    _repeated(
        parser,
        "--target",
        values.target,
        "METRIC=VALUE",
        "a value to meet within 2%%, or LOW:HIGH, of which one end may be left out",
        required=True,
    )
    parser.add_argument(
        "--budget",
        type=values.whole(1),
        default=2000,
        metavar="N",
        help="the most points to try (default: 2000)",
    )
    parser.add_argument(
        "--write",
        metavar="FILE",
        help="copy the model's file there with the numbers found, and its comments kept",
    )


def _add_output(parser: argparse.ArgumentParser, drawn: str, printed: str) -> None:
    parser.add_argument("--plot", metavar="FILE", help=f"draw {drawn} {_PICTURE}")
    parser.add_argument("--json", action="store_true", help=f"print {printed}, as JSON")


def _add_population(parser: argparse.ArgumentParser) -> None:
    options = parser.add_argument_group("people from a file, instead of --agents")
    options.add_argument(
        "--population",
        metavar="FILE",
        help="a CSV file with a row for each person; a column named like a path sets it for each",
    )
    for role, holds in COLUMNS.items():
        options.add_argument(f"--{role}", metavar="COLUMN", help=f"the column of {holds}")
    options.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, . or , where a column of any table leaves it open (1,500)",
    )
    _repeated(options, "--label", str, "COLUMN", "a column that sets nothing, whatever its name")


def _add_network(parser: argparse.ArgumentParser) -> None:
    options = parser.add_argument_group("links, for network_mean and network_total")
    options.add_argument(
        "--network",
        metavar="FILE",
        help="a CSV file of source,target[,weight], by --id or else by place, counted from 0",
    )
    options.add_argument(
        "--directed",
        action="store_true",
        help="only the source of a link reads its target (default: each reads the other)",
    )


def _add_town(parser: argparse.ArgumentParser) -> None:
    options = parser.add_argument_group("a town")
    _repeated(
        options,
        "--map",
        values.map_file,
        "[MEASURE=]FILE",
        "a CSV file of the trips between zones: a square matrix with the zones' ids, or the "
        "columns origin,destination,MEASURE, or the zones' centres as zone,x,y",
    )
    options.add_argument(
        "--venues",
        metavar="FILE",
        help="a CSV file of id,place,zone and any of the places' parameters",
    )
    _repeated(options, "--venue-label", str, "COLUMN", "a column of the venues that sets nothing")


def _add_outings(parser: argparse.ArgumentParser) -> None:
    options = parser.add_argument_group("a town's results")
    options.add_argument(
        "--trips",
        metavar="FILE.csv",
        help="write the trips by origin, destination, goal and mode",
    )
    options.add_argument(
        "--visits",
        metavar="FILE.csv",
        help="write how many were in each venue, entered it and were turned away, by time",
    )
    options.add_argument(
        "--bin-minutes",
        type=values.days,
        metavar="N",
        help="the game minutes that a row of --visits covers (default: 60, if steps fill it)",
    )


def _add_simulating(parser: argparse.ArgumentParser) -> None:
    options = parser.add_argument_group("what is simulated")

    def number(name: str, read: Any, default: int | None, purpose: str) -> None:
        options.add_argument(name, type=read, default=default, metavar="N", help=purpose)

    number("--days", values.days, 7, "game days (default: 7)")
    number("--warmup-days", values.days_or_none, 0, "game days that run first, unmeasured")
    number(
        "--agents",
        values.agents,
        None,
        "agents in each world, or a count for each type: adult=2,child=2 (default: 4)",
    )
    number("--worlds", values.whole(1), 1, "separate worlds (default: 1)")
    number("--seed", values.whole(0), 0, "fixes every draw (default: 0)")
    number("--threads", values.whole(1), None, "the most threads to use (default: all)")
    _repeated(
        options,
        "--set",
        values.change,
        "PATH=VALUE",
        "change a field to a number, an expression, a TOML { table } or None",
    )
    _repeated(
        options,
        "--measure",
        values.measure,
        "NAME=EXPRESSION",
        "name an expression, which then has metrics as a level does",
    )
