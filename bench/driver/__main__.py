"""Runs the workloads against two libraries in turn. `make bench` supplies the paths."""

import argparse
import hashlib
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from . import calls, catalogue, jobs, report, verdicts
from .case import Case, Sample, WorkloadError
from .job_runner import JobRunner
from .results import Result, Store
from .runner import Runner

CASES = [*jobs.cases(), *catalogue.cases(), *calls.cases()]


@dataclass(frozen=True)
class Runners:
    jobs: JobRunner
    workloads: Runner

    def sample(self, case: Case, library: Path | None) -> Sample:
        if case.part == "jobs" and library:
            return self.jobs.sample(case, library)
        return self.workloads.sample(case, library)

    def check(self, case: Case, library: Path) -> None:
        if case.part == "jobs":
            self.jobs.rehearse(case, library)
        else:
            self.workloads.sample(replace(case, milliseconds=case.milliseconds // 12 + 1), library)


def absolute(text: str) -> Path:
    """Leaves links alone: the loader looks for the name libuv.so.1."""
    return Path(text).absolute()


def select(options: argparse.Namespace) -> list[Case]:
    """The cases that have one of the settings, and a part or a name that begins as asked."""
    prefixes = tuple(word.lower().replace("-", "_") for word in options.only) or ("",)
    for prefix in prefixes:
        if not any(prefix == case.part or case.name.startswith(prefix) for case in CASES):
            names = ", ".join(dict.fromkeys(w for case in CASES for w in (case.part, case.name)))
            raise ValueError(f"nothing starts with {prefix!r}; there are {names}")
    settings = {
        "operations": options.sizes,
        "calls": options.sizes,
        "jobs": ["one"] if options.pin else options.conditions,
    }
    cases = [
        replace(case, target=min(case.target, 1), kind="") if options.pin else case
        for case in CASES
        if case.part in prefixes or case.name.startswith(prefixes)
        if case.setting in settings.get(case.part, [case.setting])
    ]
    if not cases:
        raise ValueError("none of those workloads has such a setting")
    return cases


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench.driver", description=__doc__)
    add = parser.add_argument
    add("action", choices=("run", "smoke", "report"))
    add("only", nargs="*", help="parts, names of workloads, or the beginnings of names")
    add("--programs", type=absolute, required=True, help="the folder of the built workloads")
    add("--apps", type=absolute, required=True, help="the prefix of Node.js and the others")
    add("--bind", type=absolute, required=True, help="the folder in which BIND is unpacked")
    add("--uvrs", type=absolute, required=True, help="our libuv.so.1")
    add("--reference", type=absolute, help="the libuv.so.1 to compare with")
    add("--sizes", nargs="+", type=str.lower, choices=catalogue.SIZES, default=catalogue.SIZES)
    add("--conditions", nargs="+", type=str.lower, choices=jobs.CONDITIONS, default=jobs.CONDITIONS)
    add("--rounds", type=int, help="samples of each case on each library")
    add("--pin", action="store_true", help="run everything on one core")
    add("--results", type=Path, help="the file of results to report, if not these builds' own")
    add("--publish", type=Path, help="the folder of the manual's performance.md, to update")
    options = parser.parse_args()

    if options.action != "smoke" and not options.reference:
        parser.error("there is no --reference to compare with")
    if options.rounds is not None and options.rounds < 1:
        parser.error("there must be at least one round")
    if options.publish and (options.pin or b"uvrs" in options.reference.read_bytes()):
        parser.error("only a comparison with libuv, on all cores, can be published")
    try:
        options.cases = select(options)
    except ValueError as error:
        parser.error(str(error))
    return options


def smoke(runners: Runners, options: argparse.Namespace) -> int:
    """Runs each workload once, at its smallest."""
    smallest: dict[str, Case] = {}
    for case in options.cases:
        smallest[case.name] = min(smallest.get(case.name, case), case, key=lambda c: c.size)
    failures = 0
    for name, case in smallest.items():
        try:
            runners.check(case, options.uvrs)
            print(f"ok   {name}", flush=True)
        except WorkloadError as error:
            print(f"FAIL {name} {error}", flush=True)
            failures += 1
    print(f"{len(smallest) - failures} passed, {failures} failed")
    return failures


def measure(runners: Runners, case: Case, options: argparse.Namespace) -> Result:
    sides = [("reference", options.reference), ("uvrs", options.uvrs)]
    if case.on_libev:
        sides.append(("libev", None))
    result = Result(case, {side: [] for side, _ in sides})
    for _ in range(options.rounds or case.rounds):
        for side, library in sides:
            try:
                result.samples[side].append(runners.sample(case, library))
            except WorkloadError as error:
                raise WorkloadError(f"on {library or side}: {error}") from error
        sides.reverse()  # Neither library always runs in the other's wake.
    return result


def compare(runners: Runners, options: argparse.Namespace, store: Store) -> int:
    results = []
    for number, case in enumerate(options.cases, 1):
        progress = f"[{number}/{len(options.cases)}] {case.name} {case.setting}:"
        print(progress, end=" ", file=sys.stderr, flush=True)
        try:
            results.append(measure(runners, case, options))
        except WorkloadError as error:
            print(f"FAILED {error}", file=sys.stderr)
            continue
        store.add(results[-1])
        print(verdicts.brief(results[-1]), file=sys.stderr)

    print(f"\n{verdicts.terminal(results, CASES)}\nThe samples are in {store.path}")
    if failures := len(options.cases) - len(results):
        print(f"{failures} of {len(options.cases)} cases FAILED and are left out.")
    return failures


def open_store(options: argparse.Namespace) -> Store:
    """Each pair of builds has its own, so that runs add up only if they measured the same."""
    builds = options.reference.read_bytes() + options.uvrs.read_bytes()
    name = f"results-{hashlib.sha256(builds).hexdigest()[:12]}{'-pinned' * options.pin}.json"
    return Store(options.results or options.programs / name)


def publish(store: Store, folder: Path) -> None:
    results = store.results(CASES)
    if missing := {case.name for case in set(CASES) - {result.case for result in results}}:
        sys.exit(f"Not published: {store.path} lacks results of {' '.join(sorted(missing))}")
    try:
        report.publish(results, folder)
    except (OSError, ValueError) as error:
        sys.exit(f"Not published: {error}")


def main() -> int:
    options = parse_arguments()
    if options.pin:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # Beside the programs, since /tmp is often in memory and uncached reads need a disk.
    with TemporaryDirectory(dir=options.programs) as scratch:
        runners = Runners(
            JobRunner(options.apps, options.bind, Path(scratch)),
            Runner(options.programs, options.apps, Path(scratch)),
        )
        if options.action == "smoke":
            return 1 if smoke(runners, options) else 0
        store = open_store(options)
        if options.action == "report":
            if not (results := store.results(options.cases)):
                sys.exit(f"{store.path} has no such results: run `make bench` first")
            print(verdicts.terminal(results, CASES))
        elif compare(runners, options, store):
            return 1
    if options.publish:
        publish(store, options.publish)
    return 0


if __name__ == "__main__":
    sys.exit(main())
