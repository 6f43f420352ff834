"""Small pieces of wording shared by messages, terminal output and pages."""

from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """One line in which control characters from a user's file are shown, not obeyed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """'a, b and c', cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def probability(value: float) -> str:
    return f"{value:.2g}" if value < 0.001 else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{100 * share:.2g}%" if 0 < share < 0.01 else f"{100 * share:.1f}%".replace(".0%", "%")


def table(rows: Sequence[Sequence[str]], indent: str = "  ") -> list[str]:
    """Rows of cells as aligned lines."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
