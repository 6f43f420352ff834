"""Arrow's CSV parser, with its columns as NumPy arrays. Arrow's own `to_numpy` would import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from atypicality.arrays import FloatArray, IntArray
from atypicality.sample.packed import Packed

ArrowError = pa.ArrowException
_TEXT = pa.dictionary(pa.int32(), pa.string())
_POOL = pa.system_memory_pool()
"""Arrow's own pool would keep its memory after reading."""


def parse(
    data: bytes,
    separator: str,
    width: int,
    floats: Sequence[int] = (),
    texts: Sequence[int] = (),
    mark: str = ".",
    gaps: Sequence[str | bytes] = (),
) -> tuple[FloatArray, list[tuple[Packed, IntArray]]]:
    """The columns `floats`, with NaN for `gaps`; and for each of `texts`, its distinct cells and each row's."""
    types = dict.fromkeys(map(str, floats), pa.float64()) | dict.fromkeys(map(str, texts), _TEXT)
    # A thread of Arrow's that frees Python's memory can crash the interpreter at exit, so it is given a copy.
    buffer = pa.allocate_buffer(len(data), _POOL)
    memoryview(buffer).cast("B")[:] = data
    (cells,) = (
        read_csv(
            pa.BufferReader(buffer),
            ReadOptions(column_names=list(map(str, range(width))), use_threads=False, block_size=len(data)),
            ParseOptions(delimiter=separator),
            ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=gaps,
                decimal_point=mark,
                check_utf8=False,
            ),
            _POOL,
        )
        .combine_chunks()
        .to_batches()
    )
    worded = [_distinct(cells.column(index)) for index in range(len(floats), len(types))]
    if not floats:
        return np.empty((len(cells), 0)), worded
    numbers = cells.select(range(len(floats))).to_tensor(null_to_nan=True, row_major=False, memory_pool=_POOL)
    return np.asarray(numbers), worded


def _distinct(array: pa.DictionaryArray) -> tuple[Packed, IntArray]:
    _, offsets, data = array.dictionary.buffers()
    ends = np.frombuffer(offsets, np.int32, len(array.dictionary) + 1)
    codes = np.from_dlpack(array.indices).astype(np.min_scalar_type(len(ends)))
    return Packed(data[: ends[-1]].to_pybytes(), ends.copy()), codes


def as_floats(texts: Packed) -> FloatArray:
    offsets, data = pa.py_buffer(texts.offsets.astype(np.int32)), pa.py_buffer(texts.data)
    floats = pa.StringArray.from_buffers(len(texts), offsets, data).cast(pa.float64())
    return np.frombuffer(floats.buffers()[1], float, len(texts))
