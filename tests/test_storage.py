import errno
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import atypicality as at
from atypicality.storage import Format, writing

THING = Format("thing", 1)


def opened(path, kind=THING):
    with kind.open(path) as content:
        return content


def test_ctrl_c_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(tmp_path / "out") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


def test_a_full_disk_is_a_clear_error_and_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "out").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(at.InputError, match="No space"):
        THING.save(tmp_path / "out", {}, {})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (tmp_path / "input").write_text("data")
    (tmp_path / "link").symlink_to("input")
    with pytest.raises(at.InputError, match="one of the inputs"):
        THING.save(tmp_path / "link", {}, {}, [tmp_path / "input"])


@pytest.mark.parametrize(
    ("saved", "message"), [(Format("thing", 2), "newer release"), (Format("other", 1), "not a thing")]
)
def test_another_version_or_kind_is_refused(tmp_path, saved, message):
    saved.save(tmp_path / "file", {}, {})
    with pytest.raises(at.InputError, match=message):
        opened(tmp_path / "file")


@given(st.floats(0, 0.999), st.integers(1, 255), st.booleans())
def test_any_damage_is_refused_or_harmless(tmp_path_factory, place, flip, cut):
    path = tmp_path_factory.mktemp("damage") / "file"
    THING.save(path, {"a": 1}, {"x": np.arange(20.0)})
    content = bytearray(path.read_bytes())
    content[int(place * len(content))] ^= flip
    path.write_bytes(content[: int(place * len(content))] if cut else content)
    try:
        header, arrays = opened(path)
    except at.InputError:
        return
    assert header == {"a": 1} and {name: a.tolist() for name, a in arrays.items()} == {"x": list(range(20))}
