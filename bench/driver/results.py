"""Turns samples into ratios and verdicts."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from statistics import geometric_mean, median
from typing import NamedTuple

from .catalogue import Case
from .runner import Sample

OVERALL_TARGET = 3.0
IDLE_SHARE_LIMIT = 0.005  # The timer that ends the wait costs a little.


class Ratio(NamedTuple):
    """Over the rounds, how many times cheaper one library was than libuv in the same round."""

    median: float
    low: float
    high: float

    def verdict(self, target: float) -> str:
        """Close means that the median is short of the target but some round reached it."""
        return "met" if self.median >= target else "close" if self.high >= target else "MISSED"


def typical(samples: list[Sample], figure: Callable[[Sample], float]) -> float:
    return median(map(figure, samples))


def cpu_time(sample: Sample) -> float:
    return sample.cpu_ns


def core_share(sample: Sample) -> float:
    return sample.cpu_ns / sample.wall_ns


@dataclass(frozen=True)
class Result:
    case: Case
    libuv: list[Sample]
    uvrs: list[Sample]
    libev: list[Sample]

    @property
    def cost(self) -> Callable[[Sample], float]:
        return cpu_time if self.case.workload.metric == "cpu" else attrgetter("wall_ns")

    def compare(self, samples: list[Sample], figure: Callable[[Sample], float]) -> Ratio:
        ratios = [figure(a) / figure(b) for a, b in zip(self.libuv, samples, strict=True)]
        return Ratio(median(ratios), min(ratios), max(ratios))

    @property
    def ratio(self) -> Ratio:
        return self.compare(self.uvrs, self.cost)

    @property
    def libev_ratio(self) -> Ratio | None:
        return self.compare(self.libev, self.cost) if self.libev else None

    @property
    def is_idle_check(self) -> bool:
        return self.case.workload.metric == "share"

    @property
    def verdict(self) -> str:
        if self.is_idle_check:
            return "met" if typical(self.uvrs, core_share) <= IDLE_SHARE_LIMIT else "MISSED"
        return self.ratio.verdict(self.case.target)

    @property
    def uses_more_cpu(self) -> bool:
        """In every round, by more than the target itself allows."""
        return self.compare(self.uvrs, cpu_time).high < min(self.case.target, 1.0)


def timed(results: list[Result]) -> list[Result]:
    return [result for result in results if not result.is_idle_check]


def headlines(results: list[Result]) -> list[Result]:
    return [result for result in results if result.case.headline]


def overall(results: list[Result]) -> float:
    return geometric_mean(result.ratio.median for result in headlines(results))
