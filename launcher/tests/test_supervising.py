"""With a switch the launcher stays as the parent, and nobody can tell. UVRS names the launcher."""

import os
import pty
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

LAUNCH = [os.environ["UVRS"], "--check"]

# Says "ready", and then the name of each signal that it gets, until SIGTERM.
LISTENER = """
import os, signal
wanted = {signal.SIGINT, signal.SIGHUP, signal.SIGRTMIN, signal.SIGRTMAX, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", os.getpid(), flush=True)
while (number := signal.sigwaitinfo(wanted).si_signo) != signal.SIGTERM:
    print(signal.Signals(number).name, flush=True)
"""


def shell(script, **options):
    return subprocess.run(
        [*LAUNCH, "sh", "-c", script], check=False, capture_output=True, **options
    )


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def until(condition):
    while not condition():
        time.sleep(0.01)


class Supervising(unittest.TestCase):
    def setUp(self):
        signal.alarm(60)
        self.addCleanup(signal.alarm, 0)

    def start(self, *command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        launcher = subprocess.Popen([*LAUNCH, *command], process_group=0, **pipes, **options)
        self.enterContext(launcher)
        self.addCleanup(launcher.terminate)
        return launcher

    def listen(self):
        launcher = self.start(sys.executable, "-c", LISTENER)
        return launcher, int(launcher.stdout.readline().split()[1])

    def test_it_ends_as_the_program_did(self):
        self.assertEqual(shell("exit 42").returncode, 42)
        for number in signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE, signal.SIGSEGV:
            self.assertEqual(shell(f"ulimit -c 0; kill -{int(number)} $$").returncode, -number)

    def test_a_missing_program_gets_one_line(self):
        ended = subprocess.run([*LAUNCH, "no-such-program"], check=False, capture_output=True)
        self.assertEqual((ended.returncode, len(ended.stderr.splitlines())), (127, 1))

    def test_the_signal_state_is_inherited(self):
        def prepare():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        show = ["grep", "^Sig[BI]", "/proc/self/status"]
        options = {"preexec_fn": prepare, "stderr": subprocess.DEVNULL}
        expected = subprocess.check_output(show, **options)
        self.assertEqual(subprocess.check_output([*LAUNCH, *show], **options), expected)

    def test_descriptors_are_the_programs_alone(self):
        listing = shell("ls /proc/$$/fd", preexec_fn=lambda: os.close(0)).stdout
        self.assertEqual(listing.split(), [b"1", b"2"])
        launcher = self.start("sh", "-c", "exec >&-; read _", stdin=subprocess.PIPE)
        self.assertEqual(launcher.stdout.read(), "")
        self.assertIsNone(launcher.poll())

    def test_each_signal_arrives_once(self):
        launcher, _ = self.listen()
        # Real-time signals queue up, so a second one would show.
        for send in os.kill, os.killpg, os.kill:
            send(launcher.pid, signal.SIGRTMIN)
            os.kill(launcher.pid, signal.SIGRTMAX)
            self.assertEqual(launcher.stdout.readline(), "SIGRTMIN\n")
            self.assertEqual(launcher.stdout.readline(), "SIGRTMAX\n")

    def test_a_signal_to_the_parent_reaches_ours(self):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        self.addCleanup(signal.pthread_sigmask, signal.SIG_UNBLOCK, [signal.SIGUSR1])
        self.assertEqual(shell("kill -USR1 $PPID").returncode, 0)
        self.assertIsNotNone(signal.sigtimedwait([signal.SIGUSR1], 0))

    def test_it_stops_and_continues_with_the_program(self):
        launcher, program = self.listen()
        for stopped, stop, continued in (
            (-launcher.pid, signal.SIGTSTP, -launcher.pid),
            (launcher.pid, signal.SIGTTOU, launcher.pid),
            (-launcher.pid, signal.SIGSTOP, launcher.pid),
            (program, signal.SIGSTOP, program),
        ):
            os.kill(stopped, stop)
            self.assertEqual(os.WSTOPSIG(os.waitpid(launcher.pid, os.WUNTRACED)[1]), stop)
            until(lambda: state(program) == "T")
            os.kill(continued, signal.SIGCONT)
            self.assertTrue(os.WIFCONTINUED(os.waitpid(launcher.pid, os.WCONTINUED)[1]))
            launcher.send_signal(signal.SIGHUP)
            self.assertEqual(launcher.stdout.readline(), "SIGHUP\n")

    def test_the_terminal_is_the_programs(self):
        pid, terminal = pty.fork()
        if pid == 0:
            # A shell starts a background job with this signal ignored.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execv(
                LAUNCH[0], [*LAUNCH, "sh", "-c", "read line </dev/tty; echo got $line; exec cat"]
            )
        with open(terminal, "r+b", buffering=0) as screen:
            screen.write(b"word\n")
            self.assertIn(b"got word\r\n", screen)
            screen.write(b"\x03")
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -signal.SIGINT)

    def test_shared_memory_is_private_and_goes_with_the_last_process(self):
        script = "echo $UVRS_RUN; read _; echo alive"
        reader, writer = os.pipe()
        launcher = self.start("sh", "-c", script, stdin=reader)
        os.close(reader)
        segment = launcher.stdout.readline().partition(":")[0]

        def modes():
            rows = map(str.split, Path("/proc/sysvipc/shm").read_text().splitlines())
            return [row[2][-3:] for row in rows if row[1] == segment]

        self.assertEqual(modes(), ["600"])
        launcher.kill()
        launcher.wait()
        os.close(writer)
        self.assertEqual(launcher.stdout.read(), "alive\n")
        until(lambda: not modes())
