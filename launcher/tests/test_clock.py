"""One virtual clock for a process tree. UVRS names the launcher, and SCENES the built scenes.c.

A clock that fails to skip shows as a test that runs out of time, and one that skips too soon as
the wrong output.
"""

import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SCENES = os.environ["SCENES"]
LAUNCH = [os.environ["UVRS"], "--virtual-clock"]
HOUR = 3600_000
FOR_EVER = ["--grace", str(100 * HOUR)]

# The clock cuts these short. It has to wait for the kernel's timers.
WAITS = """cond uv_cond mutex semaphore clock_nanosleep futex_until futex nanosleep usleep poll
ppoll select epoll sigtimedwait""".split()  # noqa: SIM905
KERNEL_TIMERS = ["timerfd", "timer"]


def connected(kind):
    """The two ends of a connection."""
    if kind == "udp":
        ends = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(2)]
        for end in ends:
            end.bind(("127.0.0.1", 0))
        ends[0].connect(ends[1].getsockname())
        ends[1].connect(ends[0].getsockname())
        return ends
    family, address = (socket.AF_UNIX, "") if kind == "unix" else (socket.AF_INET, ("127.0.0.1", 0))
    with socket.socket(family) as server:
        server.bind(address)
        server.listen()
        client = socket.socket(family)
        client.connect(server.getsockname())
        return [client, server.accept()[0]]


class Clock(unittest.TestCase):
    def start(self, *command, **options):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(list(map(str, command)), cwd=folder, **pipes, **options)
        self.enterContext(process)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process):
        output, self.errors = process.communicate(timeout=30)
        self.assertEqual(process.returncode, 0, self.errors)
        return output.strip()

    def play(self, *scene):
        return self.finish(self.start(*LAUNCH, SCENES, *scene))

    def shell(self, script):
        return self.finish(self.start(*LAUNCH, "sh", "-c", script, SCENES))

    def test_the_clocks_of_libc_follow_but_not_cpu_time(self):
        self.assertEqual(self.play("read_clocks"), "1 1 1 1 1 1 0")

    def test_file_times_follow_but_not_those_set_by_hand(self):
        self.assertEqual(self.play("date_files"), "2 1 0 2")

    def test_no_wait_ends_early_or_oversleeps(self):
        for scene, waits in (
            ("wait_across_a_skip", WAITS),
            ("wait_after_a_skip", WAITS + KERNEL_TIMERS),
        ):
            for wait, process in [(it, self.start(*LAUNCH, SCENES, scene, it)) for it in waits]:
                with self.subTest(scene=scene, wait=wait):
                    self.finish(process)

    def test_a_wait_can_be_cancelled(self):
        self.play("cancel_a_wait", "cond")
        self.play("cancel_a_wait", "nanosleep")

    def test_an_alarm_is_not_overtaken(self):
        self.assertEqual(self.play("set_an_alarm"), "alarm")

    def test_processes_wake_in_the_order_of_their_deadlines(self):
        script = f"""
            "$0" sleep_and_say {3 * HOUR} last & "$0" sleep_and_say {HOUR} second &
            (sleep 0.1; printf 'first ') & "$0" sleep_and_say {2 * HOUR} third; wait"""
        self.assertEqual(self.shell(script), "first second third last")

    def test_idle_processes_and_orphans_hold_nothing_up(self):
        script = f"""
            (sh -c 'echo $$ >pid; exec sleep 7200' | cat &) >/dev/null 2>&1
            "$0" sleep_and_say {HOUR} done; kill $(cat pid)"""
        self.assertEqual(self.shell(script), "done")

    def test_an_orphan_is_not_overtaken(self):
        script = f"""( (sleep 0.1; printf 'orphan ') &); "$0" sleep_and_say {HOUR} timer"""
        self.assertEqual(self.shell(script), "orphan timer")

    def test_a_cleared_environment_keeps_the_clock(self):
        for way in "execve", "execvp", "execle", "execlp", "posix_spawn", "system":
            with self.subTest(way):
                now = int(self.play("start_afresh", way, "/bin/date +%s"))
                self.assertEqual(round((now - time.time()) / 3600), 1)

    def test_a_large_environment_and_its_own_preload_are_kept(self):
        many = " ".join(f"V{index}={index}" for index in range(2000))
        printed = self.shell(f"env -i {many} LD_PRELOAD=libm.so.6 /usr/bin/env")
        variables = dict(line.split("=", 1) for line in printed.splitlines())
        self.assertEqual((variables["V1999"], variables["UVRS_CLOCK"]), ("1999", "virtual"))
        self.assertRegex(variables["LD_PRELOAD"], r"preload\.so:libm\.so\.6$")

    def test_a_launcher_within_a_run_shares_its_clock(self):
        inner = " ".join(LAUNCH)
        now = int(self.shell(f'{inner} "$0" sleep_and_say {HOUR} ""; date +%s'))
        self.assertEqual(round((now - time.time()) / 3600), 1)
        self.assertEqual(self.errors.count("virtual clock:"), 1)

    def ask(self, options, ends):
        fds = [end.fileno() for end in ends]
        return self.start(
            *LAUNCH, *options, SCENES, "ask_descriptors", fds[0], fds[0], pass_fds=fds
        )

    def test_a_peer_outside_gets_the_grace_period(self):
        for kind in "tcp", "unix", "udp":
            with self.subTest(kind):
                ours, peer = map(self.enterContext, connected(kind))
                self.assertEqual(self.finish(self.ask(["--grace", "1"], [ours])), "timeout")
                process = self.ask(FOR_EVER, [ours])
                self.assertEqual(peer.recv(1) + peer.recv(1), b"??")
                time.sleep(0.1)
                peer.send(b"!")
                self.assertEqual(self.finish(process), "answer")

    def test_so_does_one_on_an_inherited_pipe(self):
        process = self.start(
            *LAUNCH, *FOR_EVER, SCENES, "ask_descriptors", 1, 0, stdin=subprocess.PIPE
        )
        self.assertEqual(process.stdout.read(1), "?")
        time.sleep(0.1)
        self.assertEqual(self.finish(process), "answer")
        self.assertRegex(self.errors, "skipped 0.00 s in .*; for ")

    def test_a_peer_inside_costs_no_waiting(self):
        for kind in "tcp", "unix", "udp":
            with self.subTest(kind):
                ends = [*map(self.enterContext, connected(kind))]
                self.assertEqual(self.finish(self.ask(FOR_EVER, ends)), "timeout")

    def test_a_datagram_gets_the_grace_period_only_if_it_leaves(self):
        ask = [*LAUNCH, *FOR_EVER, SCENES, "ask_by_datagram"]
        self.assertEqual(self.finish(self.start(*ask, 0)), "timeout")
        peer = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        peer.bind(("127.0.0.1", 0))
        process = self.start(*ask, peer.getsockname()[1])
        asker = peer.recvfrom(1)[1]
        time.sleep(0.1)
        peer.sendto(b"!", asker)
        self.assertEqual(self.finish(process), "answer")

    def test_an_idle_server_does_not_race(self):
        server = self.start(*LAUNCH, SCENES, "serve_idly")
        self.assertEqual(server.stdout.readline(), "ready\n")
        time.sleep(0.5)
        server.terminate()
        # At full speed there would be thousands. It takes a real minute to reach this many.
        self.assertLess(int(self.finish(server)), 450)

    def test_the_closing_line_says_what_was_skipped_or_what_held_the_clock(self):
        self.play("sleep_and_say", 2 * HOUR, "")
        self.assertRegex(self.errors, r"^uvrs: virtual clock: skipped 2\.0 h in [0-9.]+ s")
        self.shell(f'"$0" sleep_and_say {HOUR} "" & sleep 1; kill $!')
        self.assertRegex(
            self.errors, r"skipped 0\.00 s in .* s; for .* s, sleep was in a timed wait"
        )

    def test_a_killed_launcher_only_stops_the_skipping(self):
        script = f"""
            "$0" sleep_and_say {HOUR} skipped; echo; read _
            "$0" sleep_and_say 50 real; date +%s"""
        launcher = self.start(*LAUNCH, "sh", "-c", script, SCENES, stdin=subprocess.PIPE)
        self.assertEqual(launcher.stdout.readline(), "skipped \n")
        launcher.kill()
        launcher.wait()
        word, now = launcher.communicate("\n", timeout=30)[0].split()
        self.assertEqual((word, round((int(now) - time.time()) / 3600)), ("real", 1))

    def test_a_bad_grace_period_is_refused(self):
        process = self.start(*LAUNCH, "--grace", "soon", "true")
        self.assertIn("--grace", process.communicate()[1])
        self.assertEqual(process.returncode, 125)

    def start_without_launcher(self, scene, **options):
        variables = {"UVRS_CLOCK": "virtual", "LD_LIBRARY_PATH": Path(LAUNCH[0]).parent}
        return self.start(SCENES, scene, env=variables, **options)

    def test_the_keepers_thread_does_not_outlive_the_programs(self):
        self.assertEqual(self.finish(self.start_without_launcher("end_main_thread")), "flushed")

    def test_a_daemon_takes_over_the_keeping(self):
        parent = self.start_without_launcher("become_a_daemon", stdin=subprocess.PIPE)
        parent.wait()
        self.assertEqual(self.finish(parent), "done")
