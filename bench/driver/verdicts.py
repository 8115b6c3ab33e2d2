"""The results for the terminal, judged against their targets."""

from collections import Counter
from collections.abc import Iterator

from .case import Case, Part
from .results import Ratio, Result, in_mean, mean_of_kinds, of
from .tables import aligned, both, figure, measurements, tails, times

MEAN_TARGETS: dict[tuple[Part, str], float] = {
    ("jobs", "idle"): 1.4,
    ("jobs", "one"): 1.3,
    ("jobs", "busy"): 1.35,
    ("operations", "usual"): 5,
}
IDLE_SHARE_LIMIT = 0.005  # The timer that ends the wait costs a little.

LEGEND = """Pairs are medians, reference → uvrs, and a ratio above 1 is in favour of uvrs.
"close" is a miss that some round met."""


def verdict(ratio: Ratio, target: float = 1) -> str:
    return "met" if ratio.value >= target else "close" if ratio.high >= target else "MISSED"


def met(condition: bool) -> str:
    return "met" if condition else "MISSED"


def tally(what: str, verdicts: list[str]) -> str:
    count = Counter(verdicts)
    return f"{what}: {count['met']} met, {count['close']} close, {count['MISSED']} MISSED."


def timed_part(results: list[Result], part: Part) -> Iterator[str]:
    if not (results := of(results, part)):
        return
    speed = [verdict(r.ratio, r.case.target) for r in results]
    cpu = [verdict(r.cpu, min(r.case.target, 1)) for r in results]
    yield aligned(
        [
            {"Name": r.case.name, "Setting": r.case.scale}
            | measurements(r)
            | {"Target": f"{r.case.target:g}x {fast}", "No more CPU": frugal}
            for r, fast, frugal in zip(results, speed, cpu, strict=True)
        ]
    )
    yield f"{tally('Speed', speed)} {tally('No more CPU', cpu)}"


def tail_part(results: list[Result]) -> Iterator[str]:
    if not (waits := list(tails(results))):
        return
    yield aligned(
        [
            {"Name": result.case.name, "Wait": wait}
            | {name: f"{both(ratio)} {verdict(ratio)}" for name, ratio in ratios.items()}
            | {"Events a round": both(result.compare("operations"), "{:,.0f}".format)}
            for result, wait, ratios in waits
        ]
    )
    yield tally("No later", [verdict(ratio) for *_, ratios in waits for ratio in ratios.values()])


def summary(results: list[Result], catalogue: list[Case]) -> Iterator[str]:
    for (part, setting), target in MEAN_TARGETS.items():
        if counted := in_mean(of(results, part, setting)):
            total = sum((c.part, c.setting) == (part, setting) and c.kind != "" for c in catalogue)
            mean = mean_of_kinds(counted)
            judged = (
                f" (target {target:g}x: {met(mean >= target)})" if len(counted) == total else ""
            )
            yield (
                f"Geometric mean of {len(counted)} {part}, {setting}: {figure(mean)}x{judged}; "
                f"in CPU time, {figure(mean_of_kinds(counted, 'cpu_ns'))}x."
            )
    if ahead := [r.ratio.value > r.libev.value for r in results if r.libev]:
        yield f"Ahead of libev in {sum(ahead)} of {len(ahead)} timer cases."
    if idle := [result.ratio for result in results if result.case.metric == "core_share"]:
        worst = max(idle, key=lambda ratio: ratio.ours)
        yield (
            f"An idle loop and pool use {both(worst, '{:.2%}'.format)} of a core in the worst "
            f"case (at most {IDLE_SHARE_LIMIT:.1%}: {met(worst.ours <= IDLE_SHARE_LIMIT)})."
        )


def brief(result: Result) -> str:
    """For the line that shows a run's progress."""
    is_ratio = result.case.part != "tail" and result.case.metric != "core_share"
    return times(result.ratio) if is_ratio else "done"


def terminal(results: list[Result], catalogue: list[Case]) -> str:
    """A mean is judged only if `results` has all of the catalogue's cases that count in it."""
    blocks = [
        *timed_part(results, "calls"),
        *timed_part(results, "operations"),
        *tail_part(results),
        *timed_part(results, "jobs"),
        "\n".join([LEGEND, *summary(results, catalogue)]),
    ]
    return "\n\n".join(blocks)
