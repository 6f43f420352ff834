"""Drawing that stays legible and quick however many points there are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.report.style import INK, MOST_VECTOR_POINTS, label

if TYPE_CHECKING:
    import matplotlib.axes

# Named without importing matplotlib, which checking a report does not need.
Axes: TypeAlias = "matplotlib.axes.Axes"

_CELLS = 500
_BINS = 700
_MOST_NAMED = 10


class Group(NamedTuple):
    """Objects that are drawn alike."""

    title: str
    members: IntArray
    colour: str
    marker: str
    named: bool = False


def axes(ax: "Axes | None") -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def legend(ax: Axes, columns: int = 3) -> None:
    """Above the plot, where it can hide nothing."""
    spacing = {"borderaxespad": 0.2, "columnspacing": 1.0, "handletextpad": 0.4, "labelspacing": 0.25}
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False, borderpad=0, **spacing)


def spread_out(members: IntArray, most: int) -> IntArray:
    """At most so many, evenly spaced, with the first and the last."""
    return members[np.unique(np.linspace(0, len(members) - 1, min(most, len(members))).round().astype(int))]


def _unit(values: FloatArray) -> FloatArray:
    return (values - values.min()) / (np.ptp(values) or 1)


def scatter(
    ax: Axes, x: FloatArray, y: FloatArray, groups: Sequence[Group], names: Sequence[str] = ()
) -> None:
    """Of marks that would print on top of one another, one is drawn."""
    across, up = _unit(x), _unit(np.log(y) if ax.get_yscale() == "log" else y)
    for title, members, colour, marker, _ in (group for group in groups if len(group.members)):
        style: dict[str, Any] = {"markersize": 6, "markeredgecolor": "white", "markeredgewidth": 0.4}
        shown = members
        if len(members) > 200:
            cells = (across[members] * _CELLS).astype(int) * (_CELLS + 1) + (up[members] * _CELLS).astype(int)
            shown = members[np.unique(cells, return_index=True)[1]]
            style = {"markersize": 2.5, "markeredgewidth": 0, "alpha": 0.6}
        style |= {"label": f"{title} ({len(members):,})", "rasterized": len(shown) > MOST_VECTOR_POINTS}
        ax.plot(x[shown], y[shown], linestyle="", marker=marker, color=colour, **style)
    ax.margins(0.08, 0.1)
    wanted = [member for group in groups if group.named for member in group.members[: _MOST_NAMED + 1]]
    if len(names) and len(wanted) <= _MOST_NAMED:
        _name(ax, x, y, {member: label(names[member], 16) for member in wanted})
    legend(ax)


def _name(ax: Axes, x: FloatArray, y: FloatArray, names: dict[int, str]) -> None:
    """A name goes where it covers no mark and no other name. Where there is no such place it is left out."""
    from matplotlib.transforms import Bbox

    ax.autoscale_view()
    ax.apply_aspect()
    to_points = 72 / ax.figure.dpi
    marks, frame = (
        ax.transData.transform(np.column_stack([x, y])) * to_points,
        np.array(ax.bbox.extents) * to_points,
    )
    taken: list[Bbox] = []
    for member, name in names.items():
        width, height = 4.8 * len(name), 8.0
        for left, bottom in (
            (5, -4),
            (-5 - width, -4),
            (-width / 2, 5),
            (-width / 2, -13),
            (4, 3),
            (-4 - width, 3),
            (4, -11),
            (-4 - width, -11),
        ):
            box = Bbox.from_bounds(marks[member, 0] + left, marks[member, 1] + bottom, width, height)
            inside = (box.min >= frame[:2]).all() and (box.max <= frame[2:]).all()
            if inside and not box.padded(2.5).count_contains(marks) and not box.count_overlaps(taken):
                side = "left" if left > 0 else "right" if left < -width else "center"
                anchor = left + width * {"left": 0, "center": 0.5, "right": 1}[side]
                place: dict[str, Any] = {"ha": side, "va": "center", "textcoords": "offset points"}
                ax.annotate(name, (x[member], y[member]), (anchor, bottom + 4), size=7, color=INK, **place)
                taken.append(box)
                break


def outline(values: FloatArray) -> IntArray:
    """The points of a long curve that keep its look: each stretch's lowest and highest, so no peak is lost."""
    if len(values) <= 2 * _BINS:
        return np.arange(len(values))
    width = -(-len(values) // _BINS)
    stretches = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    starts = np.arange(len(stretches)) * width
    ends = [0, len(values) - 1]
    return np.unique(np.concatenate([ends, starts + stretches.argmin(1), starts + stretches.argmax(1)]))


def plain_numbers(axis: Any) -> None:
    """Ticks of a logarithmic axis as 0.01 and 100, not as powers."""
    axis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "−"))
    axis.set_minor_formatter("")
