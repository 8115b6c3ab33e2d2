"""The results as text, for a terminal and for the manual."""

from collections import Counter
from collections.abc import Callable
from operator import attrgetter

from .catalogue import SETTINGS, WORKLOADS
from .results import (
    IDLE_SHARE_LIMIT,
    OVERALL_TARGET,
    Result,
    core_share,
    cpu_time,
    headlines,
    overall,
    timed,
    typical,
)
from .runner import Sample

Row = dict[str, str]


def figure(value: float) -> str:
    """Three significant digits, and no exponent."""
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def duration(nanoseconds: float) -> str:
    for unit, scale in (("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= scale:
            return f"{figure(nanoseconds / scale)} {unit}"
    return f"{figure(nanoseconds)} ns"


def both(result: Result, read: Callable[[Sample], float], show: Callable[[float], str]) -> str:
    return f"{show(typical(result.libuv, read))} → {show(typical(result.uvrs, read))}"


def measurements(result: Result) -> Row:
    ratio, libev = result.ratio, result.libev_ratio
    return {
        "Size": result.case.scale,
        "Ratio": f"{figure(ratio.median)}x",
        "Spread": f"{figure(ratio.low)}-{figure(ratio.high)}",
        "Target": f"{result.case.target:g}x {result.verdict}",
        "libev": f"{figure(libev.median)}x" if libev else "",
        "Time": both(result, result.cost, duration),
        "CPU": both(result, cpu_time, duration) + (" (more)" if result.uses_more_cpu else ""),
        "Peak MiB": both(result, attrgetter("peak_kib"), lambda kib: figure(kib / 1024)),
    }


def summary(results: list[Result]) -> list[str]:
    lines = []
    if count := len(headlines(results)):
        total = sum(workload.target is not None for workload in WORKLOADS)
        mean = overall(results)
        line = f"Geometric mean of {count} of the {total} headline workloads: {figure(mean)}x"
        if count == total and not results[0].case.pinned:
            verdict = "met" if mean >= OVERALL_TARGET else "MISSED"
            line += f" (target {OVERALL_TARGET:g}x: {verdict})"
        lines.append(f"{line}.")
    if ahead := [r.ratio.median > r.libev_ratio.median for r in results if r.libev_ratio]:
        lines.append(f"Ahead of libev in {sum(ahead)} of {len(ahead)} timer cases.")
    if idle := [result for result in results if result.is_idle_check]:
        worst = max(idle, key=lambda result: typical(result.uvrs, core_share))
        lines.append(
            f"An idle loop and pool use {both(worst, core_share, '{:.2%}'.format)} of a core in "
            f"the worst case (at most {IDLE_SHARE_LIMIT:.1%}: {worst.verdict})."
        )
    verdicts = Counter(result.verdict for result in results)
    costlier = sum(result.uses_more_cpu for result in timed(results))
    lines.append(
        f"Targets: {verdicts['met']} met, {verdicts['close']} close, {verdicts['MISSED']} missed. "
        f"Cases with more CPU time than libuv: {costlier}."
    )
    return lines


def aligned(rows: list[Row]) -> list[str]:
    if not rows:
        return []
    rows = [{heading: heading for heading in rows[0]}, *rows]
    widths = {heading: max(len(row[heading]) for row in rows) for heading in rows[0]}
    return ["  ".join(row[key].ljust(widths[key]) for key in row).rstrip() for row in rows]


def terminal(results: list[Result]) -> str:
    rows = [{"Workload": r.case.workload.name} | measurements(r) for r in timed(results)]
    legend = "Times are per operation, libuv → uvrs. A ratio above 1 is faster than libuv."
    return "\n".join([*aligned(rows), "", legend, *summary(results)])


def piped(rows: list[Row]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def other_settings(results: list[Result]) -> list[Row]:
    headings = {setting: f"`{setting}`" for setting in SETTINGS if setting != "usual"}
    rows: dict[str, Row] = {}
    for result in results:
        case = result.case
        name = case.workload.name
        row = rows.setdefault(name, {"Name": f"`{name}`"} | dict.fromkeys(headings.values(), ""))
        if case.setting in headings:
            size = "" if case.size == case.workload.sizes.usual else f" at {case.size:,}"
            shortfall = "" if result.verdict == "met" else f", {result.verdict}"
            row[headings[case.setting]] = f"{figure(result.ratio.median)}x{size}{shortfall}"
    return list(rows.values())


def markdown(results: list[Result], provenance: str) -> str:
    def table(chosen: list[Result]) -> str:
        return piped([{"Workload": r.case.workload.title} | measurements(r) for r in chosen])

    others = [r for r in timed(results) if r.case.setting == "usual" and not r.case.headline]
    blocks = [
        "![Speed of uvrs as a ratio to libuv, by workload](performance.svg)",
        provenance,
        "\n".join(f"- {line}" for line in summary(results)),
        "### Headline workloads",
        table(headlines(results)),
        "### Other workloads",
        table(others),
        "### Other sizes and pools",
        piped(other_settings(timed(results))),
    ]
    return "\n\n".join(blocks) + "\n"
