"""Turns samples into ratios, and keeps them between runs."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from .case import Case, Part, Sample


def rounded(value: float) -> float:
    """To the three digits that are printed, so that a reader's division gives the same ratio."""
    return float(f"{value:.3g}")


class Ratio(NamedTuple):
    """The two libraries' medians of one figure, and the range of its ratio over the rounds."""

    reference: float
    ours: float
    low: float
    high: float

    @property
    def value(self) -> float:
        return rounded(self.reference / self.ours)


@dataclass(frozen=True)
class Result:
    case: Case
    samples: dict[str, list[Sample]]  # Of "reference", "uvrs" and perhaps "libev".

    def compare(self, figure: str, side: str = "uvrs") -> Ratio:
        theirs, ours = ([s[figure] for s in self.samples[name]] for name in ("reference", side))
        rounds = [rounded(rounded(a) / rounded(b)) for a, b in zip(theirs, ours, strict=True)]
        return Ratio(rounded(median(theirs)), rounded(median(ours)), min(rounds), max(rounds))

    @property
    def ratio(self) -> Ratio:
        return self.compare(self.case.metric)

    @property
    def cpu(self) -> Ratio:
        return self.compare("cpu_ns")

    @property
    def libev(self) -> Ratio | None:
        return self.compare(self.case.metric, "libev") if "libev" in self.samples else None


def of(results: Iterable[Result], part: Part, setting: str | None = None) -> list[Result]:
    """The results of one part that are ratios: all but the check of an idle loop."""
    timed = (r for r in results if r.case.part == part and r.case.metric != "core_share")
    return [result for result in timed if setting in (None, result.case.setting)]


def in_mean(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if result.case.kind]


def mean_of_kinds(results: Iterable[Result], figure: str | None = None) -> float:
    """The geometric mean in which each kind counts once, however many cases it has."""
    kinds = defaultdict(list)
    for result in in_mean(results):
        kinds[result.case.kind].append(result.compare(figure or result.case.metric).value)
    return rounded(geometric_mean(map(geometric_mean, kinds.values())))


class Store:
    """The latest samples of each case, in a file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved = json.loads(path.read_bytes()) if path.exists() else {}

    @staticmethod
    def _key(case: Case) -> str:
        return f"{case.key} {case.size}"

    def add(self, result: Result) -> None:
        self.saved[self._key(result.case)] = result.samples
        draft = self.path.with_suffix(".new")  # An interrupted run keeps what it has measured.
        draft.write_text(json.dumps(self.saved))
        draft.replace(self.path)

    def results(self, cases: Iterable[Case]) -> list[Result]:
        return [Result(c, self.saved[self._key(c)]) for c in cases if self._key(c) in self.saved]
