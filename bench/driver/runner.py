"""Takes one sample: one workload, in a process of its own, on one library."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .catalogue import Case

NODE_WORKLOADS = Path(__file__).resolve().parent.parent / "node" / "workloads.mjs"
NODE_TIME_FACTOR = 6  # Its compiler needs the time to warm up.
TIME_LIMIT_S = 60


class WorkloadError(Exception):
    """A workload failed its own checks, hung, or ran on the wrong library."""


@dataclass(frozen=True)
class Sample:
    wall_ns: float  # Both times are per operation.
    cpu_ns: float
    peak_kib: int


@dataclass(frozen=True)
class Runner:
    programs: Path
    node: Path
    scratch: Path
    milliseconds: int

    def sample(self, case: Case, library: Path | None) -> Sample:
        """Runs `case` on a libuv.so.1, or on libev if `library` is None."""
        report = self._run(case, library)
        if library and not library.samefile(report["library"]):
            raise WorkloadError(f"ran on {report['library']} in place of {library}")
        operations = int(report["operations"])
        return Sample(
            wall_ns=int(report["wall_ns"]) / operations,
            cpu_ns=int(report["cpu_ns"]) / operations,
            peak_kib=int(report["peak_kib"]),
        )

    def _run(self, case: Case, library: Path | None) -> dict[str, str]:
        environment = os.environ | {"UV_THREADPOOL_SIZE": str(case.pool)}
        milliseconds = self.milliseconds
        if library is None:
            program = [self.programs / "libev"]
        elif case.workload.program == "node":
            program = [self.node, NODE_WORKLOADS]
            environment["LD_PRELOAD"] = str(library)  # Its run path beats LD_LIBRARY_PATH.
            milliseconds *= NODE_TIME_FACTOR
        else:
            program = [self.programs / case.workload.program]
            environment["LD_LIBRARY_PATH"] = str(library.parent)

        side = library or "libev"
        try:
            process = subprocess.run(
                [*program, case.workload.name, str(case.size), "--ms", str(milliseconds)],
                cwd=self.scratch,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIME_LIMIT_S,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise WorkloadError(f"on {side}: {error}") from error
        if process.returncode != 0:
            message = process.stderr.decode(errors="replace").strip()
            raise WorkloadError(f"on {side}, status {process.returncode}: {message}")
        return dict(line.split(" ", 1) for line in os.fsdecode(process.stdout).splitlines())
