"""Runs the workloads against libuv and uvrs in turn. `make bench` supplies the paths."""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from . import catalogue, report, tables
from .catalogue import SETTINGS, Case
from .results import Result
from .runner import Runner, Sample, WorkloadError

SAMPLE_MS = 60


def absolute(text: str) -> Path:
    """Leaves links alone: the loader looks for the name libuv.so.1."""
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.driver", description=__doc__)
    add = parser.add_argument
    add("only", nargs="*", help="names of workloads, or their beginnings")
    add("--programs", type=absolute, required=True, help="the folder of the built workloads")
    add("--node", type=absolute, required=True, help="a Node.js that links libuv.so.1")
    add("--uvrs", type=absolute, required=True, help="our libuv.so.1")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--libuv", type=absolute, help="the libuv.so.1 to compare with")
    mode.add_argument("--smoke", action="store_true", help="only check each workload's result")
    add("--sizes", nargs="+", type=str.lower, choices=SETTINGS, default=SETTINGS)
    add("--rounds", type=int, default=5, help="samples of each case on each library")
    add("--pin", action="store_true", help="run everything on one core")
    add("--report", type=Path, help="a folder for the table and chart of a full run")
    add("--publish", type=Path, help="the folder of the manual's performance.md, to update")
    options = parser.parse_args()

    options.full = not options.only and set(options.sizes) == set(SETTINGS)
    if options.rounds < 1:
        parser.error("there must be at least one round")
    if options.publish and (options.pin or not options.full):
        parser.error("only a full run on all cores can be published")
    try:
        options.workloads = catalogue.select(options.only)
        if options.publish:
            report.surroundings(options.publish)  # Fails now rather than after the run.
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if not options.smoke and not catalogue.cases(options.workloads, options.sizes, options.pin):
        parser.error("none of those workloads uses the pool")
    return options


def smoke(runner: Runner, options: argparse.Namespace) -> int:
    failures = 0
    for workload in options.workloads:
        smallest = min(Case(workload, "handful"), Case(workload, "usual"), key=lambda c: c.size)
        try:
            runner.sample(smallest, options.uvrs)
            print(f"ok   {workload.name}", flush=True)
        except WorkloadError as error:
            print(f"FAIL {workload.name} {error}", flush=True)
            failures += 1
    print(f"{len(options.workloads) - failures} passed, {failures} failed")
    return failures


def measure(runner: Runner, case: Case, options: argparse.Namespace) -> Result:
    result = Result(case, libuv=[], uvrs=[], libev=[])
    sides: list[tuple[Path | None, list[Sample]]]
    sides = [(options.libuv, result.libuv), (options.uvrs, result.uvrs)]
    if case.workload.on_libev:
        sides.append((None, result.libev))
    for _ in range(options.rounds):
        for library, samples in sides:
            samples.append(runner.sample(case, library))
        sides.reverse()  # Neither library always runs in the other's wake.
    return result


def compare(runner: Runner, options: argparse.Namespace) -> int:
    cases = catalogue.cases(options.workloads, options.sizes, options.pin)
    results = []
    for number, case in enumerate(cases, 1):
        progress = f"[{number}/{len(cases)}] {case.workload.name}, {case.scale}:"
        print(progress, end=" ", file=sys.stderr, flush=True)
        try:
            result = measure(runner, case, options)
        except WorkloadError as error:
            print(f"FAILED {error}", file=sys.stderr)
            continue
        results.append(result)
        ratio = "" if result.is_idle_check else f"{tables.figure(result.ratio.median)}x "
        print(f"{ratio}{result.verdict}", file=sys.stderr)

    print(f"\n{tables.terminal(results)}")
    if failures := len(cases) - len(results):
        print(f"{failures} of {len(cases)} cases FAILED and are left out.")
    elif options.publish:
        report.write(results, options.publish, *report.surroundings(options.publish))
    elif options.report and options.full:
        report.write(results, options.report)
    return failures


def main() -> int:
    options = parse_arguments()
    if options.pin:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # Beside the programs, since /tmp is often in memory and uncached reads need a disk.
    with TemporaryDirectory(dir=options.programs) as scratch:
        milliseconds = 5 if options.smoke else SAMPLE_MS
        runner = Runner(options.programs, options.node, Path(scratch), milliseconds)
        failures = (smoke if options.smoke else compare)(runner, options)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
