"""The workloads that time themselves, with their sizes and targets. jobs.py has the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .case import Case

KIB = 1024
MIB = 1024 * KIB

# Three sizes with the default pool of four threads, then the usual size with other pools.
SIZES = ("handful", "usual", "large", "pool1", "pool64")
OTHER_POOLS = {"pool1": 1, "pool64": 64}


class Sizes(NamedTuple):
    """Large is ten times the usual, unless that would take too much memory or time."""

    handful: int
    usual: int
    large: int
    unit: str


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    sizes: Sizes
    # The ratio that a headline workload must reach. The others must only be no slower.
    target: float | None = None
    pooled: bool = False
    program: Literal["workloads", "load", "node"] = "workloads"
    metric: Literal["wall_ns", "cpu_ns", "core_share"] = "wall_ns"

    def case(self, setting: str) -> Case:
        sizes = self.sizes
        size = {"handful": sizes.handful, "large": sizes.large}.get(setting, sizes.usual)
        pool = f", pool of {OTHER_POOLS[setting]}" if setting in OTHER_POOLS else ""
        usual, target = setting == "usual", self.target or 1
        return Case(
            "operations",
            self.name,
            self.title,
            setting,
            size,
            scale=f"{size:,} {sizes.unit}{pool}",
            rounds=5 if usual else 3,
            milliseconds=360 if self.program == "node" else 60,  # V8 needs time to warm up.
            target=target if usual else min(target, 1),
            kind=self.name if usual and self.target else "",
            pool=OTHER_POOLS.get(setting, 4),
            program=self.program,
            metric=self.metric,
        )


def around(usual: int, unit: str, handful: int = 4) -> Sizes:
    return Sizes(handful, usual, 10 * usual, unit)


TIMERS = around(100_000, "timers", handful=8)
BLOCK = around(4 * KIB, "B", handful=64)

# fmt: off
WORKLOADS = (
    Workload("timer_expire", "Start timers, run them to expiry (CPU time)",
             Sizes(8, 1_000_000, 2_000_000, "timers"), 6, metric="cpu_ns"),
    Workload("timer_restart_same", "Restart a timer, same duration", TIMERS, 8),
    Workload("timer_restart_random", "Restart a timer, random durations", TIMERS, 8),
    Workload("timer_restart_few", "Restart one of a few timers", around(12, "timers"), 5),
    Workload("timer_stop_start", "Stop a timer, then start it", TIMERS),
    Workload("timer_iterate_same", "Restarts between iterations, same duration", TIMERS),
    Workload("timer_iterate_random", "Restarts between iterations, random durations", TIMERS),

    Workload("loop_iterate", "Empty iteration with an idle handle", around(1, "idle"), 1.2),
    Workload("loop_init", "Initialise and close a loop", around(1, "at once"), 4),
    Workload("poll_churn", "Start and stop a poll handle", around(100, "handles")),
    Workload("signal_deliver", "Deliver a signal", around(1, "watching")),
    Workload("async_wake", "Wake one of many async handles", around(2000, "handles"), 10),
    Workload("async_round_trip", "Async round trip between two loops", around(1, "in flight"), 2),

    Workload("work_one", "Pool job, one at a time", around(100, "steps"), 5, pooled=True),
    Workload("work_many", "Pool jobs, many in flight", around(256, "in flight"), 2, pooled=True),
    Workload("work_long", "Pool jobs that compute", around(16, "in flight", 2), pooled=True),

    Workload("fs_read_cached", "Cached read, one at a time", BLOCK, 8, pooled=True),
    Workload("fs_stat", "Stat, many in flight", around(32, "in flight"), 1.25, pooled=True),
    Workload("fs_small_file", "Open, fstat, read and close a file", BLOCK, 5, pooled=True),
    Workload("fs_read_many", "Cached reads, many in flight", around(32, "in flight"), pooled=True),
    Workload("fs_read_large", "Large cached read", around(MIB, "B", 128 * KIB), pooled=True),
    Workload("fs_read_uncached", "Uncached read", BLOCK, pooled=True),
    Workload("fs_write", "File write, one at a time", BLOCK, pooled=True),
    Workload("fs_scandir", "Scan a directory", around(200, "entries"), pooled=True),

    Workload("tcp_echo_one", "TCP echo, one connection", around(64, "B"), 1.05),
    Workload("tcp_echo_many", "TCP echo, many connections", around(100, "connections"), 1.05),
    Workload("tcp_write_burst", "Bursts of small TCP writes", around(64, "writes"), 0.97),
    Workload("tcp_write_bulk", "Bulk TCP writes of 64 KiB", around(16, "writes"), 0.97),
    Workload("tcp_connect", "Connect, accept, close", around(16, "at once", 1), 1.05),
    Workload("tcp_idle_connections", "TCP echo among idle connections", around(1000, "idle")),
    Workload("stream_backlog", "Drain a backlog of small writes", around(10_000, "writes"), 10),
    Workload("stream_narrow_writes", "Queued writes into a small send buffer",
             around(1000, "writes")),
    Workload("stream_narrow_vector", "One vectored write into a small send buffer",
             around(1000, "buffers")),
    Workload("stream_pause_resume", "Pause and resume reading", around(100, "streams")),
    Workload("stream_pass_handle", "Pass a handle over IPC", around(16, "at once", 1)),
    Workload("udp_burst", "Bursts of equal UDP datagrams", around(64, "datagrams"), 1),

    Workload("spawn_small", "Spawn from a small process", around(1, "at once"), 1.1),
    Workload("spawn_large", "Spawn from a large process", Sizes(8, 700, 1400, "MiB"), 20),
    Workload("spawn_among_many", "Spawn among live children", Sizes(4, 200, 500, "children")),
    Workload("load", "Load the library", around(30, "calls bound"), program="load"),

    Workload("node_read_file", "Node.js fs.promises.readFile", BLOCK, 2,
             pooled=True, program="node"),
    Workload("node_spawn", "Node.js spawn with a large heap",
             Sizes(4, 4_000_000, 8_000_000, "objects"), 2, program="node"),
    Workload("node_http", "Node.js keep-alive HTTP", around(16, "connections", 1), 0.97,
             program="node"),

    Workload("idle", "Idle loop and warmed pool", around(100, "jobs before"),
             pooled=True, metric="core_share"),
)
# fmt: on

# Name, load and size.
TAILS = (
    ("tail_timer_idle", "Idle", 1),
    ("tail_timer_tiny", "256 empty jobs in flight", 256),
    ("tail_timer_long", "64 jobs of 200 µs in flight", 64),
    ("tail_timer_busy", "Busy cores", 1),
    ("tail_job_idle", "Idle, a job every millisecond", 1),
    ("tail_job_serial", "One empty job after another", 1),
    ("tail_job_tiny", "256 empty jobs in flight", 256),
    ("tail_job_long", "64 jobs of 200 µs in flight", 64),
    ("tail_job_blocking", "8 jobs in flight that block for 2 ms", 8),
    ("tail_job_busy", "Busy cores, a job every millisecond", 1),
    ("tail_job_busy_serial", "Busy cores, one job after another", 1),
)


def cases() -> Iterator[Case]:
    for name, load, size in TAILS:
        # The median of the worst of 700 events is their 99.9th percentile, so no less will do.
        yield Case("tail", name, load, "usual", size, load, rounds=3, milliseconds=850)
    for workload in WORKLOADS:
        yield from (workload.case(s) for s in SIZES if workload.pooled or s not in OTHER_POOLS)
