"""Arithmetic by columns. NumPy starts its loop afresh for each row, so short rows are laid end to end."""

import numpy as np

from atypicality.arrays import FloatArray

_LONG = 4500
"""Cells in a row beside which starting the loop costs nothing."""


def _run(rows: FloatArray) -> int:
    """How many rows to lay end to end."""
    return _LONG // rows.shape[1] if rows.size > 3 * _LONG and rows.flags.c_contiguous else 0


def down(ufunc: np.ufunc, rows: FloatArray) -> FloatArray:
    """ufunc.reduce(rows, axis=0)."""
    if (run := _run(rows)) > 16:
        whole = len(rows) // run * run
        partial = ufunc.reduce(rows[:whole].reshape(whole // run, -1)).reshape(run, -1)
        return ufunc.reduce(np.concatenate([partial, rows[whole:]]).T.copy(), axis=1)
    return ufunc.reduce(rows)


def across(
    ufunc: np.ufunc, rows: FloatArray, values: FloatArray, out: FloatArray | None = None
) -> FloatArray:
    """ufunc(rows, values), with a value for each column. `out` must be contiguous."""
    if (run := _run(rows)) > 80:
        out, whole = np.empty_like(rows) if out is None else out, len(rows) // run * run
        repeated = values[None].repeat(run, axis=0).ravel()
        ufunc(rows[:whole].reshape(whole // run, -1), repeated, out=out[:whole].reshape(whole // run, -1))
        ufunc(rows[whole:], values, out=out[whole:])
        return out
    return ufunc(rows, values, out=out)


def column_sums(rows: FloatArray) -> FloatArray:
    return np.ones(len(rows)) @ rows
