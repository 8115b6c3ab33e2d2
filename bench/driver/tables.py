"""The cells and layouts that the terminal and the manual share."""

from collections.abc import Callable, Iterator

from .results import Ratio, Result, of

Row = dict[str, str]

WAITS = {"timer": "Timer's lateness", "start": "Job's start", "callback": "Job's callback"}
PERCENTILES = {"p50": "Median", "p99": "99th", "p99.9": "99.9th"}


def figure(value: float) -> str:
    """Three significant digits, and no exponent."""
    exponent = int(f"{value:.2e}".partition("e")[2])
    return f"{value:.{max(2 - exponent, 0)}f}"


def duration(nanoseconds: float) -> str:
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= scale:
            return f"{figure(nanoseconds / scale)} {unit}"
    return f"{figure(nanoseconds)} ns"


def both(ratio: Ratio, show: Callable[[float], str] = duration) -> str:
    return f"{show(ratio.reference)} → {show(ratio.ours)}"


def times(ratio: Ratio) -> str:
    return f"{figure(ratio.value)}x"


def measurements(result: Result) -> Row:
    ratio = result.ratio
    row = {
        "Time": both(ratio),
        "Ratio": times(ratio),
        "Spread": f"{figure(ratio.low)}-{figure(ratio.high)}",
        "CPU": both(result.cpu),
    }
    if result.case.part == "operations":
        row["Peak MiB"] = both(result.compare("peak_kib"), lambda kib: figure(kib / 1024))
        row["libev"] = times(result.libev) if result.libev else ""
    return row


def tails(results: list[Result]) -> Iterator[tuple[Result, str, dict[str, Ratio]]]:
    """Each wait that was measured under each load, with its percentiles."""
    for wait in WAITS:
        for result in of(results, "tail"):
            if f"{wait}_p50" in result.samples["uvrs"][0]:
                yield (
                    result,
                    wait,
                    {t: result.compare(f"{wait}_{p}") for p, t in PERCENTILES.items()},
                )


def aligned(rows: list[Row]) -> str:
    rows = [{heading: heading for heading in rows[0]}, *rows]
    widths = {heading: max(len(row[heading]) for row in rows) for heading in rows[0]}
    return "\n".join("  ".join(row[key].ljust(widths[key]) for key in row).rstrip() for row in rows)


def piped(rows: list[Row]) -> str:
    headings = list(rows[0])
    cells = ([row.get(heading, "") for heading in headings] for row in rows)
    return "\n".join(
        f"| {' | '.join(line)} |" for line in [headings, ["---"] * len(headings), *cells]
    )
