"""Rewrites the tables and the chart of the manual's page."""

import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from . import chart
from .catalogue import SIZES
from .jobs import CONDITIONS
from .results import Result, in_mean, mean_of_kinds, of
from .tables import WAITS, Row, both, figure, measurements, piped, tails, times

ALIKE = 1.1  # Samples of a few milliseconds cannot tell closer times apart.


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"Measured by `make bench` on {model[1] if model else 'an unnamed processor'} "
        f"({platform.machine()}, {os.cpu_count()} CPUs, {memory:.0f} GiB), "
        f"Linux {platform.release()}, {' '.join(platform.libc_ver())}."
    )


def rounds(results: list[Result]) -> str:
    counts = sorted({len(result.samples["uvrs"]) for result in results})
    return f"Rounds: {' or '.join(map(str, counts))}."


def jobs(results: list[Result]) -> Iterator[str]:
    def cell(result: Result) -> str:
        return f"**{times(result.ratio)}** {both(result.ratio)}, CPU {times(result.cpu)}"

    def table(chosen: list[Result]) -> list[Row]:
        rows: dict[str, Row] = {}
        for result in chosen:
            row = rows.setdefault(result.case.name, {"Job": result.case.title})
            row[CONDITIONS[result.case.setting].title] = cell(result)
        return list(rows.values())

    mean = {"Job": "**Geometric mean**"}
    for setting, condition in CONDITIONS.items():
        speed, cpu = (mean_of_kinds(of(results, "jobs", setting), f) for f in ("wall_ns", "cpu_ns"))
        mean[condition.title] = f"**{figure(speed)}x**, CPU {figure(cpu)}x"
    outside = [result for result in results if not result.case.kind]
    yield piped([*table(in_mean(results)), mean, *table(outside)])
    yield rounds(results)


def tail(results: list[Result]) -> Iterator[str]:
    yield piped(
        [
            {"Wait": WAITS[wait], "Load": result.case.title}
            | {name: both(ratio) for name, ratio in ratios.items()}
            for result, wait, ratios in tails(results)
        ]
    )
    yield rounds(results)


def other_sizes(results: list[Result]) -> list[Row]:
    headings = {size: f"`{size}`" for size in SIZES if size != "usual"}
    rows: dict[str, Row] = {}
    for result in results:
        case = result.case
        row = rows.setdefault(case.name, {"Name": f"`{case.name}`"})
        row |= {heading: row.get(heading, "") for heading in headings.values()}
        if case.setting in headings:
            size = f" at {case.size:,}" if case.pool == 4 else ""
            row[headings[case.setting]] = times(result.ratio) + size
    return list(rows.values())


def operations(results: list[Result]) -> Iterator[str]:
    def table(chosen: list[Result]) -> str:
        return piped(
            [{"Workload": r.case.title, "Size": r.case.scale} | measurements(r) for r in chosen]
        )

    headlines = in_mean(results)
    mean = figure(mean_of_kinds(headlines))
    yield "![Speed of uvrs as a ratio to libuv, by workload](performance.svg)"
    yield f"The geometric mean of these {len(headlines)} is {mean}x. {rounds(headlines)}"
    yield table(headlines)
    yield "### Other workloads"
    yield table([r for r in of(results, "operations", "usual") if not r.case.kind])
    yield "### Other sizes and pools"
    yield piped(other_sizes(results))


def calls(results: list[Result]) -> Iterator[str]:
    slower = [result for result in results if result.ratio.value < 1 / ALIKE]
    faster = sum(result.ratio.value > ALIKE for result in results)
    yield (
        f"Of {len(results)} cases, {len(results) - faster - len(slower)} are within a factor of "
        f"{ALIKE:g} of libuv, {faster} are faster than that and {len(slower)} slower. "
        f"{rounds(results)}"
    )
    if slower:
        yield piped(
            [
                {
                    "Slower": f"`{r.case.name}`",
                    "Size": r.case.scale,
                    "Time": both(r.ratio),
                    "Ratio": times(r.ratio),
                }
                for r in slower
            ]
        )


def replace_section(page: str, name: str, blocks: list[str]) -> str:
    begin, end = f"<!-- {name}: begin -->\n", f"<!-- {name}: end -->\n"
    before, _, rest = page.partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"the page needs the lines {begin.strip()} and {end.strip()}")
    return before + begin + "\n\n".join(blocks) + "\n" + end + after


def publish(results: list[Result], folder: Path) -> None:
    sections = {
        "machine": [machine()],
        "jobs": list(jobs(of(results, "jobs"))),
        "calls": list(calls(of(results, "calls"))),
        "tail": list(tail(of(results, "tail"))),
        "operations": list(operations(of(results, "operations"))),
    }
    path = folder / "performance.md"
    page = path.read_text(encoding="utf-8")
    for name, blocks in sections.items():
        page = replace_section(page, name, blocks)
    path.write_text(page, encoding="utf-8")
    drawing = chart.draw(in_mean(of(results, "operations")))
    path.with_suffix(".svg").write_text(drawing, encoding="utf-8")
    print(f"Wrote performance.md and performance.svg in {folder}")
