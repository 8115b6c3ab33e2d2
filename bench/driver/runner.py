"""Takes one sample of a workload that times itself, in a process of its own."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .case import Case, Sample, WorkloadError

BENCH = Path(__file__).resolve().parent.parent
TIME_LIMIT_S = 60


def output_of(command: Sequence[object], folder: Path, environment: Mapping[str, str]) -> str:
    """Runs a command that must succeed."""
    try:
        process = subprocess.run(
            [str(word) for word in command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIME_LIMIT_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise WorkloadError(error) from error
    if process.returncode != 0:
        message = (process.stderr or process.stdout).decode(errors="replace").strip()
        raise WorkloadError(f"status {process.returncode}: {message}")
    return os.fsdecode(process.stdout)


@dataclass(frozen=True)
class Runner:
    programs: Path
    apps: Path
    scratch: Path

    def sample(self, case: Case, library: Path | None) -> Sample:
        """Runs `case` on a libuv.so.1, or on libev if `library` is None."""
        environment = os.environ | {"UV_THREADPOOL_SIZE": str(case.pool)}
        if library is None:
            program = [self.programs / "libev"]
        elif case.program == "node":
            program = [self.apps / "bin/node", BENCH / "node/workloads.mjs"]
            environment["LD_PRELOAD"] = str(library)  # Its run path beats LD_LIBRARY_PATH.
        else:
            program = [self.programs / case.program]
            environment["LD_LIBRARY_PATH"] = str(library.parent)

        command = [*program, case.name, case.size, "--ms", case.milliseconds]
        lines = output_of(command, self.scratch, environment).splitlines()
        report = dict(line.split(" ", 1) for line in lines)
        mapped = report.pop("library")
        if library and not library.samefile(mapped):
            raise WorkloadError(f"ran on {mapped}")

        sample = {name: float(value) for name, value in report.items()}
        sample["wall_ns"] /= sample["operations"]
        sample["cpu_ns"] /= sample["operations"]
        sample["core_share"] = sample["cpu_ns"] / sample["wall_ns"]
        return sample
