"""The options that say where simulations run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Group, Parameter

from atypicality.errors import InputError

if TYPE_CHECKING:
    from atypicality.simulation import Engine


@Parameter(name="*", group=Group("Running", sort_key=8))
@dataclass(kw_only=True)
class Running:
    """Where simulations run. The results are the same wherever they do.

    Parameters
    ----------
    jobs
        The number of worker processes; one for each core unless given.
    scheduler
        The address of a Dask scheduler, such as tcp://HOST:8786, whose workers have atypicality installed.
    """

    jobs: int | None = None
    scheduler: str | None = None

    def engine(self) -> "Engine":
        from atypicality.simulation import Engine

        if self.jobs is not None and self.scheduler is not None:
            raise InputError("Give --jobs for this machine or --scheduler for a cluster, not both.")
        return Engine(self.jobs, self.scheduler)
