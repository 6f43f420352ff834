"""One piece of work, done by us and by peers."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Race:
    name: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]] = field(default_factory=dict)
    target: float | None = None
    """The wanted ratio of the fastest peer's time to ours."""
