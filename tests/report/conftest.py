import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import atypicality as at


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def case(examples):
    return at.compare(at.read(examples / "known.csv"), at.read(examples / "questioned.csv"))


@pytest.fixture(scope="session")
def population():
    rng = np.random.default_rng(1)
    rows = np.repeat(rng.normal(20, 1.5, (32, 3)), 6, axis=0) + rng.normal(size=(192, 3))
    return at.Population(rows, np.repeat(range(32), 6))


@pytest.fixture(scope="session")
def validation(population):
    return at.validate(population, 4, 2, cases=200, method=["population", "rotation", "obrien", "interval"])


@pytest.fixture(scope="session")
def awkward_names():
    return [
        "<script>alert(1)</script>",
        '"><img src=x onerror=alert(1)>',
        r"$\frac{1}{$ and $x^2$",
        "{{ 7 * 7 }} &amp; </style>",
        "_ガラス片 № 7",
        '"seal": ""',
        "W" * 150,
    ]


@pytest.fixture(scope="session")
def awkward_case(awkward_names):
    """The names stand for the questioned objects and for the measurements."""
    rng, count = np.random.default_rng(0), len(awkward_names)
    known = pd.DataFrame(rng.normal(size=(6, count)), columns=awkward_names)
    questioned = pd.DataFrame(rng.normal(5, 1, (count, count)), columns=awkward_names)
    known.insert(0, "name", [f"known {letter}" for letter in "abcdef"])
    questioned.insert(0, "name", awkward_names)
    return at.compare(known, questioned)


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="session")
def pictures():
    """The SVG documents of a page."""

    def found(page):
        return [
            ElementTree.fromstring(base64.b64decode(data)) for data in re.findall('xml;base64,([^"]+)"', page)
        ]

    return found
