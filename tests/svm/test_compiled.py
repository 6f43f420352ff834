import os
import shutil
import subprocess
import sys
from pathlib import Path

import atypicality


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
