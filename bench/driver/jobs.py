"""The whole jobs: what each is given, how it is run, and what it must produce."""

import json
import os
import re
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import Timer
from typing import NamedTuple

from . import inputs
from .case import Case, WorkloadError
from .runner import BENCH, TIME_LIMIT_S, output_of


class Condition(NamedTuple):
    title: str
    cores: int
    copies: int


CONDITIONS = {
    "idle": Condition("Two idle cores", cores=2, copies=1),
    "one": Condition("One core", cores=1, copies=1),
    "busy": Condition("Four copies on two cores", cores=2, copies=4),
}


@dataclass(frozen=True)
class Run:
    """One copy of a job."""

    size: int
    inputs: Path  # Shared with the other copies, and not to be changed.
    folder: Path  # Its own, and empty.
    apps: Path
    bind: Path
    environment: dict[str, str]

    def app(self, program: str, *arguments: object) -> str:
        command = [self.apps / "bin" / program, *arguments]
        return output_of(command, self.folder, self.environment)


@dataclass(frozen=True)
class Job(ABC):
    name: str
    title: str
    size: int  # Enough for half a second or more on libuv.
    kind: str = ""

    def prepare(self, folder: Path, size: int) -> int:
        """Writes the inputs. Returns the number that a run must arrive at."""
        return size

    @abstractmethod
    def run(self, run: Run) -> str:
        """Does the work, which alone is timed. Returns its output."""

    def outcome(self, run: Run, output: str) -> int:
        """The number that a run arrived at."""
        if not output.strip().isdecimal():
            raise WorkloadError(f"printed {output!r}")
        return int(output)


@dataclass(frozen=True)
class Script(Job):
    """The program of the job's name in bench/jobs/."""

    write_inputs: Callable[[Path, int], int] | None = None

    def prepare(self, folder: Path, size: int) -> int:
        return self.write_inputs(folder, size) if self.write_inputs else size

    def run(self, run: Run) -> str:
        [script] = (BENCH / "jobs").glob(f"{self.name}.*")
        interpreter = {
            ".mjs": ["node"],
            ".lua": ["nvim", "--clean", "--headless", "-l"],
            ".py": ["python", "-I"],
        }[script.suffix]
        return run.app(*interpreter, *map(str, (script, run.inputs, run.size)))


def intact_files(copy: Path, count: int) -> int:
    return len(inputs.read_tree(copy).items() & inputs.sources(count))


class Copy(Script):
    """Leaves a copy of a tree in out/."""

    def prepare(self, folder: Path, size: int) -> int:
        inputs.write_tree(folder, size)
        return size

    def outcome(self, run: Run, output: str) -> int:
        return intact_files(run.folder / "out", run.size)


class NpmInstall(Job):
    FILES = 25

    def prepare(self, folder: Path, size: int) -> int:
        for number in range(size):
            inputs.write_package(folder / f"generated-{number}.tgz", self.FILES)
        return size

    def run(self, run: Run) -> str:
        dependencies = {path.stem: f"file:{path}" for path in run.inputs.iterdir()}
        (run.folder / "package.json").write_text(json.dumps({"dependencies": dependencies}))
        alone = ("--offline", "--no-audit", "--no-fund", "--no-update-notifier", "--cache=cache")
        return run.app("node", run.apps / "bin/npm", "install", *alone)

    def outcome(self, run: Run, output: str) -> int:
        packages = run.folder.glob("node_modules/generated-*")
        return sum(intact_files(package, self.FILES) == self.FILES for package in packages)


class CTest(Job):
    # The tests do not preload the library, which would cost them time.
    TESTS = """
    foreach(number RANGE 1 {size})
      add_test(test${{number}} /bin/echo "result ${{number}}.")
      set_tests_properties(test${{number}} PROPERTIES
        PASS_REGULAR_EXPRESSION "result ${{number}}[.]" ENVIRONMENT_MODIFICATION LD_PRELOAD=unset:)
    endforeach()
    """

    def run(self, run: Run) -> str:
        (run.folder / "CTestTestfile.cmake").write_text(self.TESTS.format(size=run.size))
        return run.app("ctest", "--parallel", 2)

    def outcome(self, run: Run, output: str) -> int:
        return output.count(" Passed ")


class Bind(Job):
    """named starts, answers dnsperf on loopback, and shuts down."""

    HOSTS = 1000
    # With no recursion, validation, notification or control channel, named contacts nobody.
    CONFIGURATION = """
    options {{
      listen-on port {port} {{ 127.0.0.1; }}; listen-on-v6 {{ none; }};
      recursion no; dnssec-validation no; notify no; pid-file none; session-keyfile none;
    }};
    controls {{ }};
    zone "test" {{ type primary; file "{inputs}/zone"; }};
    """

    def prepare(self, folder: Path, size: int) -> int:
        hosts = "".join(f"host{n} A 127.1.{n // 256}.{n % 256}\n" for n in range(self.HOSTS))
        (folder / "zone").write_text(f"$TTL 60\n@ SOA host0 me 1 60 60 60 60\n@ NS host0\n{hosts}")
        queries = (f"host{n % self.HOSTS}.test A\n" for n in range(size))
        (folder / "queries").write_text("".join(queries))
        return size

    @staticmethod
    def start(run: Run, port: int) -> subprocess.Popen[str]:
        (run.folder / "conf").write_text(Bind.CONFIGURATION.format(port=port, inputs=run.inputs))
        libraries = [*run.bind.glob("usr/lib/*-linux-*"), *run.bind.glob("lib/*-linux-*")]
        threads = len(os.sched_getaffinity(0))
        return subprocess.Popen(
            [run.bind / "usr/sbin/named", "-g", "-4", "-n", str(threads), "-c", "conf"],
            cwd=run.folder,
            env=run.environment | {"LD_LIBRARY_PATH": ":".join(map(str, libraries))},
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, run: Run) -> str:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        named = self.start(run, port)
        watchdog = Timer(TIME_LIMIT_S, named.kill)
        watchdog.start()
        try:
            log = ""
            while not log.endswith(" running\n"):
                if not (line := named.stderr and named.stderr.readline()):
                    raise WorkloadError(f"named did not start: {log}")
                log += line
            command = ["dnsperf", "-s", "127.0.0.1", "-p", port, "-d", run.inputs / "queries"]
            output = output_of([*command, "-n", 1, "-c", 4], run.folder, os.environ)
        finally:
            named.terminate()
            _, log = named.communicate()
            watchdog.cancel()
        if named.returncode != 0:
            raise WorkloadError(f"named ended with status {named.returncode}: {log}")
        return output

    def outcome(self, run: Run, output: str) -> int:
        return sum(map(int, re.findall(r"Response codes: +NOERROR (\d+)", output)))


SERIAL = "Files, one request at a time"
TREES = "Files, many at once; copying a tree"
CODECS = "zlib streams and Web Crypto"
COMMANDS = "Running commands"
WORKER = "Messages to a worker thread"
CHILD = "Messages to a child process"
HTTP = "HTTP: plain, files, gzip"
TREE = inputs.write_tree

# fmt: off
JOBS = {f"job_{job.name}": job for job in (
    Script("files_read", "Node.js reads a tree, file by file", 8000, SERIAL, TREE),
    Copy("files_write", "Node.js reads and writes a tree, file by file", 1800, SERIAL),
    Script("files_nvim", "Neovim indexes a tree's words, file by file", 2500, SERIAL, TREE),
    Script("tree_read", "Node.js reads a tree, 64 files at once", 16_000, TREES, TREE),
    Copy("tree_copy", "Node.js copies a tree", 8000, TREES),
    Script("gunzip", "Node.js decompresses a log", 130, CODECS, inputs.write_log),
    Script("web_crypto", "Node.js signs and verifies tokens", 5500, CODECS),
    Script("commands_node", "Node.js runs commands", 250, COMMANDS),
    Script("commands_nvim", "Neovim pipes text through commands", 550, COMMANDS),
    Script("worker", "Node.js sends tasks to a worker", 10_000, WORKER),
    Script("child_node", "Node.js sends tasks to a forked child", 8000, CHILD),
    Script("child_nvim", "Neovim drives an embedded Neovim", 6000, CHILD),
    Script("http_plain", "Node.js serves and fetches JSON", 9000, HTTP),
    Script("http_files", "Node.js serves and fetches files", 2000, HTTP, TREE),
    Script("http_gzip", "Node.js serves and fetches files with gzip", 1000, HTTP, TREE),
    Script("http_uvloop", "uvloop serves and fetches JSON", 28_000, HTTP),
    NpmInstall("npm_install", "`npm install`, offline", 20),
    CTest("ctest", "`ctest` on small tests", 700),
    Bind("bind", "BIND under `dnsperf`", 70_000),
)}
# fmt: on


def cases() -> Iterator[Case]:
    for name, job in JOBS.items():
        for setting, condition in CONDITIONS.items():
            scale = condition.title.lower()
            yield Case("jobs", name, job.title, setting, job.size, scale, rounds=3, kind=job.kind)
