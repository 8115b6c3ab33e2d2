"""Takes one sample of a whole job, timed from outside."""

import os
import re
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from .case import Case, Sample, WorkloadError
from .jobs import CONDITIONS, JOBS, Job, Run

# What the dynamic loader logs under LD_DEBUG=bindings.
BINDING = re.compile(rb"binding file (.*) \[\d+\] to (.*) \[\d+\]: normal symbol `uv_run'")


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confines this thread, and so the threads and processes that it starts."""
    allowed = os.sched_getaffinity(0)
    if len(allowed) < count:
        raise WorkloadError(f"needs {count} cores, and has {len(allowed)}")
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


@dataclass(frozen=True)
class JobRunner:
    apps: Path
    bind: Path
    scratch: Path
    expected: dict[Path, int] = field(default_factory=dict)  # By the folder of the inputs.
    rehearsed: set[tuple[str, Path]] = field(default_factory=set)

    def sample(self, case: Case, library: Path) -> Sample:
        if (case.name, library) not in self.rehearsed:
            self.rehearse(case, library)
            self.rehearsed.add((case.name, library))
        _, cores, copies = CONDITIONS[case.setting]
        with on_cores(cores):
            return self._time(JOBS[case.name], case.size, copies, {"LD_PRELOAD": str(library)})

    def rehearse(self, case: Case, library: Path) -> None:
        """A small run that warms the caches and shows which library each process calls.

        The loader skips a bad preload with only a warning.
        """
        with TemporaryDirectory(dir=self.scratch) as logs:
            logging = {"LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": f"{logs}/log"}
            self._time(
                JOBS[case.name], case.size // 50 + 2, 1, logging | {"LD_PRELOAD": str(library)}
            )
            bindings = [
                b for log in Path(logs).iterdir() for b in BINDING.findall(log.read_bytes())
            ]
        called = {os.fsdecode(callee) for caller, callee in bindings if caller != callee}
        if called != {str(library)}:
            raise WorkloadError(f"ran on {' and '.join(called) or 'no shared libuv'}")

    def _time(self, job: Job, size: int, copies: int, variables: dict[str, str]) -> Sample:
        inputs = self.scratch / f"{job.name}-{size}"
        if inputs not in self.expected:
            inputs.mkdir()
            self.expected[inputs] = job.prepare(inputs, size)
        # The user's settings stay out, and the programs' caches stay in the scratch folder.
        environment = {name: value for name, value in os.environ.items() if name.startswith("UV")}
        environment |= {"PATH": os.defpath, "HOME": str(self.scratch), "TMPDIR": str(self.scratch)}
        environment |= variables

        with TemporaryDirectory(dir=self.scratch) as parent, ThreadPoolExecutor(copies) as threads:
            folders = [Path(parent, str(number)) for number in range(copies)]
            for folder in folders:
                folder.mkdir()
            runs = [Run(size, inputs, f, self.apps, self.bind, environment) for f in folders]

            cpu, wall = children_cpu_ns(), time.monotonic_ns()
            outputs = list(threads.map(job.run, runs))
            sample = {"wall_ns": time.monotonic_ns() - wall, "cpu_ns": children_cpu_ns() - cpu}

            for run, output in zip(runs, outputs, strict=True):
                if (outcome := job.outcome(run, output)) != self.expected[inputs]:
                    raise WorkloadError(f"arrived at {outcome}, not {self.expected[inputs]}")
        return sample
