"""Writes any curve as the text that Unity's editor pastes into a curve field."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from needsim import _core
from needsim.errors import ModelError
from needsim.model.curves import Curve, Keyframes, Points, check_curve
from needsim.model.trees import tree_of
from needsim.unity.documents import CLIPBOARD_PREFIX
from needsim.unity.loading import WEIGHTED_IN, WEIGHTED_OUT, WRAP_MODES

_TOLERANCE = 1e-4
_NARROWEST_PIECE = 2.0**-24  # Unity's 32-bit times can tell no less apart near 1.
_MOST_KEYS = 1000
_SAMPLES_A_PIECE = 97  # With a sample at each third.


class _Piece(NamedTuple):
    start: float
    end: float
    start_value: float
    end_value: float
    start_slope: float
    end_slope: float


def dump_curve(curve: Curve | str) -> str:
    """Clipboard text for a curve: copy it, then right-click a curve field in Unity and paste.

    Parameters
    ----------
    curve : Curve or str
        Keyframes, Points and Linear are written exactly. Any other curve, or an expression in `x`
        alone, is fitted with keys on 0..1, to within 1e-4, and is flat outside.

    Returns
    -------
    str

    Raises
    ------
    ModelError
        If keys cannot follow the curve that closely.

    Examples
    --------
    >>> import needsim as ns
    >>> text = ns.unity.dump_curve(ns.curves.Power(2))
    >>> text[:37]
    'UnityEditor.AnimationCurveWrapperJSON'
    >>> round(ns.unity.load_curve(text)(0.3), 3)
    0.09
    """
    keyframes = _as_keyframes(check_curve(curve, "curve"))
    stored = {
        "serializedVersion": "2",
        "m_Curve": [_stored(key) for key in sorted(keyframes.keys, key=lambda key: key["time"])],
        "m_PreInfinity": WRAP_MODES.index(keyframes.pre),
        "m_PostInfinity": WRAP_MODES.index(keyframes.post),
        "m_RotationOrder": 4,
    }
    return CLIPBOARD_PREFIX + json.dumps({"curve": stored}, separators=(",", ":"))


def _stored(key: Mapping[str, float]) -> dict[str, Any]:
    return {
        "serializedVersion": "3",
        "time": float(key["time"]),
        "value": float(key["value"]),
        "inSlope": float(key["in_slope"]),
        "outSlope": float(key["out_slope"]),
        "tangentMode": 0,
        "weightedMode": WEIGHTED_IN * ("in_weight" in key) + WEIGHTED_OUT * ("out_weight" in key),
        "inWeight": float(key.get("in_weight", 1 / 3)),
        "outWeight": float(key.get("out_weight", 1 / 3)),
    }


def _as_keyframes(curve: Curve | float | str) -> Keyframes:
    if isinstance(curve, Keyframes):
        return curve
    if not isinstance(curve, Points):
        return _joined(_fitted(tree_of(curve, "curve")))
    if len(curve.points) == 1:
        return Keyframes([dict(zip(("time", "value"), curve.points[0], strict=True))])
    pieces = []
    for (x0, y0), (x1, y1) in pairwise(curve.points):
        slope = (y1 - y0) / (x1 - x0) if x1 > x0 else 0
        pieces.append(_Piece(x0, x1, y0, y1, slope, slope))
    return _joined(pieces)


def _fitted(curve: _core.Expr) -> list[_Piece]:
    """Halves 0..1 until the cubic through each piece's ends and thirds follows the curve."""
    u = np.linspace(0, 1, _SAMPLES_A_PIECE)
    pieces: list[_Piece] = []
    pending = [(0.0, 1.0)]
    while pending:
        start, end = pending.pop()
        width = end - start
        y = _core.sample_curve(curve, start + width * u)
        if not np.isfinite(y).all():
            raise ModelError("curve: it is not finite all over 0..1, so Unity cannot hold it")
        y0, y1, y2, y3 = y[:: _SAMPLES_A_PIECE // 3]
        # Rounded, so that a straight line has a slope of exactly 1.
        m0 = round((-11 * y0 + 18 * y1 - 9 * y2 + 2 * y3) / 2, 12)
        m1 = round((11 * y3 - 18 * y2 + 9 * y1 - 2 * y0) / 2, 12)
        piece = _Piece(start, end, y0, y3, m0 / width, m1 / width)
        error = np.abs(_joined([piece])(start + width * u) - y).max()
        if error <= _TOLERANCE / 2 or width <= _NARROWEST_PIECE:
            pieces.append(piece)
        else:
            pending += [(start + width / 2, end), (start, start + width / 2)]
        if len(pieces) >= _MOST_KEYS:
            raise ModelError(f"curve: it is too jagged to follow with {_MOST_KEYS} keys")
    return pieces


def _joined(pieces: Sequence[_Piece]) -> Keyframes:
    first = pieces[0]
    keys = [{"time": first.start, "value": first.start_value, "in_slope": first.start_slope}]
    for piece in pieces:
        keys[-1]["out_slope"] = piece.start_slope
        slopes = {"in_slope": piece.end_slope, "out_slope": piece.end_slope}
        keys.append({"time": piece.end, "value": piece.end_value, **slopes})
    return Keyframes(keys)
