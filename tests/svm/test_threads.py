import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import atypicality
from atypicality.svm.threads import in_threads


def blas_threads(_=None):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_two_threads_work_at_once_while_blas_is_held_to_one():
    meeting = threading.Barrier(2, timeout=30)
    with threadpool_limits(2):
        if blas_threads() != {2}:
            pytest.skip("BLAS cannot use two threads here")
        assert in_threads(lambda _: (meeting.wait(), blas_threads())[1], [0, 1]) == [{1}, {1}]
        assert blas_threads() == {2}


def test_the_users_limit_of_one_thread_is_obeyed():
    with threadpool_limits(1):
        assert set(in_threads(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


def test_an_error_in_any_thread_is_raised_and_blas_is_restored():
    with threadpool_limits(2):
        before = blas_threads()
        with pytest.raises(ZeroDivisionError):
            in_threads(lambda piece: 1 / piece, [3, 2, 1, 0, 4])
        assert blas_threads() == before


def test_compiled_code_runs_where_no_cache_can_be_written(tmp_path):
    # A file where each cache folder should go stops even the superuser, which permissions would not.
    package = tmp_path / "atypicality"
    shutil.copytree(Path(atypicality.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "svm" / "__pycache__"
    blocked.touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked)) | {"PYTHONPATH": str(tmp_path)}
    script = (
        "import numpy, atypicality.svm.gaussian as g; print(g.__file__, g.half_norms(numpy.ones((1, 6))))"
    )
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == [str(package / "svm" / "gaussian.py"), "[3.]"], done.stderr
    assert not list(tmp_path.rglob("*.nbi"))
