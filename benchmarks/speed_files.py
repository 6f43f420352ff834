"""Reading and writing large tables, beside pandas."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from race import Race

import atypicality as at
from atypicality.files.export import write_table

BYTES = 100_000_000
DISTINCT_ROWS = 2_000


def write_simulated(path: Path, width: int, separator: str, mark: str) -> None:
    """About 100 MB: two label columns, then measurements with six significant digits."""
    values = np.random.default_rng(0).lognormal(3, 1, size=(DISTINCT_ROWS, width))
    rows = [separator.join(f"{value:.6g}" for value in row).replace(".", mark) for row in values.tolist()]
    with path.open("w") as stream:
        print("source", "object", *(f"x{column}" for column in range(width)), sep=separator, file=stream)
        for row in range(BYTES // (len(rows[0]) + 11)):
            stream.write(f"S{row // 20}{separator}{row % 20}{separator}{rows[row % DISTINCT_ROWS]}\n")


def races() -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for title, width, separator, mark in [
            ("11 measurements, a million rows", 11, ",", "."),
            ("2,000 measurements", 2_000, ",", "."),
            ("50 measurements, decimal commas", 50, ";", ","),
        ]:
            write_simulated(path, width, separator, mark)
            peer = partial(pd.read_csv, path, sep=separator, decimal=mark)
            yield Race(f"read 100 MB: {title}", partial(at.read, path), {"pandas.read_csv": peer}, target=0.5)
        rng = np.random.default_rng(0)
        columns = {"object": [f"row {row}" for row in range(1_000_000)], "pvalue": rng.random(1_000_000)}
        yield Race(
            "write a million results",
            partial(write_table, path, list(columns), list(columns.values())),
            {"pandas to_csv": partial(pd.DataFrame(columns).to_csv, path, index=False)},
        )
