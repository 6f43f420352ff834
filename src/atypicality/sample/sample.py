"""Checked measurements of objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from atypicality.arrays import FloatArray, IntArray
from atypicality.sample.origin import Origin


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of finite measurements, in measured order, with what is known about each row."""

    values: FloatArray
    """A row for each measurement of an object. Replicates are still separate rows."""
    measurements: Sequence[str]
    """The columns' names."""
    names: Sequence[str]
    """A name for each row's object."""
    origin: Origin
    objects: IntArray | None = None
    """Each row's object, numbered from 0 by first appearance; None when every row is its own object."""
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The label columns, a cell for each row."""
    sources: Sequence[str] | None = None
    """Each row's source, when a source column or labels were given."""
    axis: FloatArray | None = None
    """For spectra and profiles, each column's position."""
    axis_unit: str | None = None
    value_unit: str | None = None
    curves: Sequence[FloatArray] | None = None
    """Each row's whole profile, when profiles differ in extent and `values` holds only their overlap."""
