"""Writes the example files beside it. They are simulated: no real glass was measured."""

from pathlib import Path

import numpy as np

TYPICAL_PPM = {"Li7": 3, "Mg25": 23000, "Al27": 2600, "K39": 1100, "Ti49": 160, "Mn55": 45, "Fe57": 640}
TYPICAL_PPM |= {"Rb85": 2, "Sr88": 40, "Zr90": 38, "Ba137": 14, "Pb208": 1.5}
REPLICATES = 3


def pane(name: str, fragments: int, rng: np.random.Generator) -> list[str]:
    """Panes differ by about 4% and fragments by 1%, on top of a drift that all elements share."""
    count = len(TYPICAL_PPM)
    drift = np.cumsum(rng.normal(0, 0.006, (fragments, 1)), axis=0)
    levels = rng.normal(0, 0.04, count) + rng.normal(0, 0.01, (fragments, count)) + drift
    lines = []
    for fragment, level in enumerate(levels, 1):
        for replicate in range(1, REPLICATES + 1):
            values = np.exp(level + rng.normal(0, 0.015, count)) * list(TYPICAL_PPM.values())
            lines.append(",".join([name, str(fragment), str(replicate), *(f"{v:.5g}" for v in values)]))
    return lines


def main() -> None:
    rng = np.random.default_rng(1)
    window = pane("window", 13, rng)
    files = {
        "known.csv": window[: 10 * REPLICATES],
        "questioned.csv": pane("jacket", 3, rng),
        "questioned-same.csv": [line.replace("window", "shoe") for line in window[10 * REPLICATES :]],
        "population.csv": [line for number in range(40) for line in pane(f"P{number + 1:02}", 13, rng)],
    }
    for name, lines in files.items():
        header = ",".join(["pane", "fragment", "replicate", *TYPICAL_PPM])
        Path(__file__).with_name(name).write_text("\n".join([header, *lines, ""]))


if __name__ == "__main__":
    main()
