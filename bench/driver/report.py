"""Writes the table and the chart of a full run."""

import os
import platform
import re
from pathlib import Path

from . import chart, tables
from .results import Result

BEGIN, END = "<!-- results: begin -->\n", "<!-- results: end -->\n"


def provenance(rounds: int, pinned: bool) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"Measured by `make bench ROUNDS={rounds}{' PIN=1' if pinned else ''}` on "
        f"{model[1] if model else 'an unnamed processor'} ({platform.machine()}, "
        f"{os.cpu_count()} CPUs, {memory:.0f} GiB), Linux {platform.release()}, "
        f"{' '.join(platform.libc_ver())}."
    )


def surroundings(folder: Path) -> tuple[str, str]:
    """The text of the manual's page before and after its results."""
    page = folder / "performance.md"
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise ValueError(f"{page} needs the lines {BEGIN.strip()} and {END.strip()}")
    return before + BEGIN, END + after


def write(results: list[Result], folder: Path, before: str = "", after: str = "") -> None:
    first = results[0]
    table = tables.markdown(results, provenance(len(first.uvrs), first.case.pinned))
    (folder / "performance.md").write_text(before + table + after, encoding="utf-8")
    (folder / "performance.svg").write_text(chart.draw(results), encoding="utf-8")
    print(f"Wrote performance.md and performance.svg in {folder}")
