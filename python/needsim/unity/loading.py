"""Turns Unity's AnimationCurves into Keyframes, and Total AI's assets into DriveTypes."""

from __future__ import annotations

import keyword
import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from needsim.base.spelling import TRUTHS, at, normalize, shown
from needsim.equation import DriveTypeEquation
from needsim.errors import ModelError, warn
from needsim.model import DriveType, TimeOfDay
from needsim.model.curves import Keyframes
from needsim.model.files import check_size, read_text
from needsim.model.scalars import check_fixed, check_whole
from needsim.unity.documents import CLIPBOARD_PREFIX, read_documents
from needsim.unity.naming import named_curves

#: The wrap modes, by the number that Unity stores. The last is its "default".
WRAP_MODES = ("ping_pong", "loop", "clamp", "loop")
#: The bits of a key's `weightedMode`.
WEIGHTED_IN, WEIGHTED_OUT = 1, 2

_COMPONENTS = ("x", "y", "z", "w")
_VECTOR_FIELDS = ("value", "inSlope", "outSlope", "inWeight", "outWeight")
_UNSEEN_OVERSHOOT = 5e-5  # Total AI rounds a utility to four places at the finest.
_SAMPLES_A_PIECE = 64


def load_curve(path_or_text: str | os.PathLike[str]) -> Keyframes:
    """The one AnimationCurve in a Unity file, in YAML text, or in text copied from the editor.

    Parameters
    ----------
    path_or_text : str or path-like
        The file's path, or the text itself. An asset must be serialised as text, which is Unity's
        default.

    Returns
    -------
    Keyframes

    Raises
    ------
    ModelError
        If there is no curve, or more than one. `load_curves` reads several.

    Examples
    --------
    >>> import needsim as ns
    >>> copied = ns.unity.dump_curve(ns.curves.Linear())  # As from a curve field in Unity.
    >>> ns.unity.load_curve(copied)([0, 0.25, 1]).round(2)
    array([0.  , 0.25, 1.  ])
    """
    is_text = isinstance(path_or_text, str) and (
        "\n" in path_or_text or path_or_text.lstrip().startswith((CLIPBOARD_PREFIX, "{"))
    )
    source = os.fspath(path_or_text)
    with at("Unity text" if is_text else source):
        if is_text:
            check_size(len(source))
        curves = _curves_in(source.lstrip("\ufeff") if is_text else read_text(source))
        if len(curves) != 1:
            raise ModelError(
                f"expected one curve, found {len(curves)}: {shown([name for name, _ in curves])}; "
                "use load_curves to get them all"
            )
        return curves[0][1]


def load_curves(path: str | os.PathLike[str]) -> list[tuple[str, Keyframes]]:
    """Every AnimationCurve in a Unity file, with its name.

    A preset in a ``.curves`` library has its own name, which may be empty. Any other curve has the
    name of the field that holds it. A shared name is qualified by a track's path and attribute or
    by the fields above, as in "startSize.maxCurve", or else numbered, as in "stages[1]". A vector
    track gives a curve for each component, with ".x", ".y", ".z" or ".w" after its name.

    Parameters
    ----------
    path : str or path-like
        A ``.curves`` library, an asset, a prefab or an animation clip, serialised as text.

    Returns
    -------
    list of (str, Keyframes)
        In the file's order.

    Raises
    ------
    ModelError
        If the file is not Unity's text, or a curve in it cannot be read.
    """
    with at(os.fspath(path)):
        return _curves_in(read_text(path))


def load_drive_type(
    path: str | os.PathLike[str],
    *,
    sync: str | None = None,
    equation: DriveTypeEquation | None = None,
) -> DriveType:
    """The DriveType in a Total AI ``.asset`` file: levels are 0..100, and rates per game hour.

    An asset refers to its attribute or equation only by a GUID, so you must supply that.

    Parameters
    ----------
    path : str or path-like
        The asset, serialised as text.
    sync : str, optional
        For a synced drive, the name of its attribute in your model.
    equation : DriveTypeEquation, optional
        For a drive with an equation, that equation.

    Returns
    -------
    DriveType

    Raises
    ------
    ModelError
        If `sync` or `equation` is needed and missing, or is given and not needed.

    Warns
    -----
    ModelWarning
        If the utility curve leaves 0..1, since it is clamped here and not in Total AI.
    """
    with at(os.fspath(path)):
        asset = _drive_asset(read_documents(read_text(path)))
        name = _identifier(_entry(asset, "m_Name", "asset"))
        source = _choice(asset, "syncType", name, (None, "sync", "equation"))
        for argument, value in (("sync", sync), ("equation", equation)):
            if argument == source and value is None:
                what = "attribute" if argument == "sync" else "equation"
                raise ModelError(
                    f"{name} is synced with an {what} that the asset names only by a GUID; "
                    f"supply it with {argument}=..."
                )
            if argument != source and value is not None:
                raise ModelError(f"{name} does not use {argument}= in Unity; leave that out")
        direction = "same"
        if source == "sync":
            direction = _choice(asset, "syncAttributeDirection", name, ("same", "opposite"))
        utility = _curve(asset["utilityCurve"], f"{name}.utilityCurve")
        drive = DriveType(
            name,
            utility=utility,
            priority=_number(asset, "priority", name),
            continue_modifier=_number(asset, "continueModifier", name),
            rate=None if source == "equation" else _rate(asset, name),
            sync=sync,
            direction=direction,
            equation=equation,
        )
    lowest, highest = _span(utility)
    if lowest < -_UNSEEN_OVERSHOOT or highest > 1 + _UNSEEN_OVERSHOOT:
        warn(
            f"{os.fspath(path)}: {name}.utilityCurve runs from {lowest:.5g} to {highest:.5g}, but "
            "needsim clamps a utility to 0..1 and Total AI does not, so the two may choose "
            "differently; redraw it within 0..1"
        )
    return drive


def _span(curve: Keyframes) -> tuple[float, float]:
    """The lowest and highest value on 0..1, from samples between each two keys."""
    times = np.clip([key["time"] for key in curve.keys], 0, 1)
    knots = np.union1d(times, np.linspace(0, 1, _SAMPLES_A_PIECE + 1))
    values = curve(np.linspace(knots[:-1], knots[1:], _SAMPLES_A_PIECE))
    return float(values.min()), float(values.max())


def _drive_asset(documents: list[Any]) -> dict[str, Any]:
    scripts = [each.get("MonoBehaviour") for each in documents if isinstance(each, dict)]
    assets = [each for each in scripts if isinstance(each, dict) and "utilityCurve" in each]
    if len(assets) != 1:
        raise ModelError(
            f"expected one Total AI DriveType (a MonoBehaviour with a utilityCurve), "
            f"found {len(assets)}"
        )
    return assets[0]


def _rate(asset: dict[str, Any], name: str) -> float | TimeOfDay:
    if _choice(asset, "changeType", name, ("hourly", "by time of day")) == "hourly":
        return _number(asset, "changePerGameHour", name) if "changePerGameHour" in asset else 0
    return TimeOfDay(
        _curve(_entry(asset, "rateTimeCurve", name), f"{name}.rateTimeCurve"),
        min=_number(asset, "minTimeCurve", name),
        max=_number(asset, "maxTimeCurve", name),
    )


def _identifier(title: object) -> str:
    characters = normalize(title) if isinstance(title, str) else ""
    spaced = "".join(c if f"a{c}".isidentifier() else " " for c in characters)
    name = re.sub(" +", "_", spaced.strip())
    if not name:
        raise ModelError(f"m_Name: cannot make a name of {shown(title)}; rename the asset")
    if keyword.iskeyword(name) or name in TRUTHS:
        return f"{name}_"
    return name if name.isidentifier() else f"_{name}"


def _curves_in(text: str) -> list[tuple[str, Keyframes]]:
    curves = [
        (name, _curve(data, name[-100:] or "curve"))
        for track in named_curves(read_documents(text))
        for name, data in _components(*track)
    ]
    if not curves:
        raise ModelError("found no AnimationCurve (a table with a list of keys under m_Curve)")
    return curves


def _components(name: str, data: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A stored curve of numbers as it is, or one for each component of a curve of vectors."""
    match data["m_Curve"]:
        case [{"value": {"x": _} as first}, *_] as keys:
            place = f"{name[-100:] or 'curve'}.m_Curve"
            for axis in first:
                if axis not in _COMPONENTS:
                    raise ModelError(f"{place}[0].value: expected x, y, z or w, got {shown(axis)}")
                picked = [_pick(key, axis, f"{place}[{index}]") for index, key in enumerate(keys)]
                yield f"{name}.{axis}" if name else axis, data | {"m_Curve": picked}
        case _:
            yield name, data


def _pick(key: Any, axis: str, place: str) -> dict[str, Any]:
    """The key of one component. Its time and weighted mode are those of all the components."""
    _entry(key, "value", place)
    vectors = [field for field in _VECTOR_FIELDS if field in key]
    return {**key, **{field: _entry(key[field], axis, f"{place}.{field}") for field in vectors}}


def _curve(data: object, place: str) -> Keyframes:
    stored = _entry(data, "m_Curve", place)
    if not isinstance(stored, list):
        raise ModelError(f"{place}.m_Curve: expected a list of keys, got {shown(stored)}")
    keys = [_key(key, f"{place}.m_Curve[{index}]") for index, key in enumerate(stored)]
    pre = _choice(data, "m_PreInfinity", place, WRAP_MODES)
    post = _choice(data, "m_PostInfinity", place, WRAP_MODES)
    with at(place):
        return Keyframes(keys, pre, post)


def _key(data: Any, place: str) -> dict[str, float]:
    key = {
        "time": _number(data, "time", place),
        "value": _number(data, "value", place),
        "in_slope": _number(data, "inSlope", place),
        "out_slope": _number(data, "outSlope", place),
    }
    # A weight counts only where the mode says so, and older keys have neither.
    mode = _choice(data, "weightedMode", place, (0, 1, 2, 3)) if "weightedMode" in data else 0
    if mode & WEIGHTED_IN:
        key["in_weight"] = _number(data, "inWeight", place)
    if mode & WEIGHTED_OUT:
        key["out_weight"] = _number(data, "outWeight", place)
    return key


def _entry(data: object, field: str, place: str) -> Any:
    if not isinstance(data, dict) or field not in data:
        raise ModelError(f"{place}: {field} is missing; is the file cut short?")
    return data[field]


def _number(data: object, field: str, place: str) -> float:
    return check_fixed(_entry(data, field, place), f"{place}.{field}")


def _choice(data: object, field: str, place: str, choices: tuple[Any, ...]) -> Any:
    index = check_whole(_entry(data, field, place), f"{place}.{field}")
    if not 0 <= index < len(choices):
        raise ModelError(f"{place}.{field}: expected 0 to {len(choices) - 1}, got {index}")
    return choices[index]
