"""What all parts of the benchmark have in common."""

from dataclasses import dataclass
from typing import Literal

Part = Literal["jobs", "tail", "operations", "calls"]

# The figures of one run, by name: wall_ns and cpu_ns, and whatever else its part measures.
Sample = dict[str, float]


class WorkloadError(Exception):
    """A workload failed its own checks, hung, or ran on the wrong library."""


@dataclass(frozen=True)
class Case:
    """A workload in one setting."""

    part: Part
    name: str
    title: str
    setting: str
    size: int
    scale: str  # The size, in words.
    rounds: int
    milliseconds: int = 0  # A whole job runs to its end.
    target: float = 1  # The ratio to reach.
    kind: str = ""  # Cases of one kind have one share in their part's mean; others have none.
    pool: int = 4
    program: Literal["workloads", "load", "node"] = "workloads"
    # What is compared. `core_share` is the part of a core that is used while waiting.
    metric: Literal["wall_ns", "cpu_ns", "core_share"] = "wall_ns"

    @property
    def key(self) -> str:
        return f"{self.name} {self.setting}"

    @property
    def on_libev(self) -> bool:
        return self.name.startswith("timer_")
