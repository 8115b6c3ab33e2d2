"""The seed of a run, --fault-kinds and --repeat. UVRS names the launcher."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest

UVRS = os.environ["UVRS"]

# Saves a file through the preloaded library, and takes it for granted that the disk has room.
SAVER = """
import ctypes, os, sys
uv, request, data = ctypes.CDLL(None), ctypes.create_string_buffer(1024), b"12345678"
buf = (ctypes.c_char_p * 2)(data, len(data))
fd = os.open("a\\x1b.txt", os.O_WRONLY | os.O_CREAT)
for _ in range(2000):
    if uv.uv_fs_write(None, request, fd, buf, 1, ctypes.c_int64(0), None) < 0:
        sys.exit(3)
"""


class Faults(unittest.TestCase):
    def setUp(self):
        signal.alarm(60)
        self.folder = self.enterContext(tempfile.TemporaryDirectory())

    def execute(self, *command, **variables):
        options = {"cwd": self.folder, "env": os.environ | variables, "capture_output": True}
        return subprocess.run(command, check=False, errors="surrogateescape", **options)

    def test_a_random_seed_is_picked_once_and_only_the_launcher_prints_it(self):
        script = "echo $UVRS_FAULTS; sh -c 'echo $UVRS_FAULTS' 2>&1"
        for options in ["--faults", " Random"], ["--fault-kinds", "order"]:
            result = self.execute(UVRS, *options, "sh", "-c", script)
            (seed,) = re.findall(r"UVRS_FAULTS=(\d+)", result.stderr)
            self.assertEqual(result.stdout.split(), [seed, seed])

    def test_repeat_tries_successive_seeds(self):
        result = self.execute(UVRS, "--faults=7", "--repeat=3", "sh", "-c", "echo $UVRS_FAULTS")
        self.assertEqual((result.returncode, result.stdout), (0, "7\n8\n9\n"))
        self.assertIn("uvrs: 3 of 3 runs passed\n", result.stderr)

    def test_repeat_stops_at_the_first_failure_and_ends_like_it(self):
        script = "echo $UVRS_FAULTS; [ $UVRS_FAULTS != 2 ] || kill -USR1 $$"
        result = self.execute(UVRS, "--repeat", "9", "sh", "-c", script, UVRS_FAULTS="1")
        self.assertEqual((result.returncode, result.stdout), (-signal.SIGUSR1, "1\n2\n"))

    def test_the_replay_command_can_be_pasted_whatever_its_words(self):
        words = ["", "a b", "it's", "$(false)", "*", "--repeat", "x\n\x1b'\\y", "é", "\udcff"]
        script = 'printf "%s|" "$UVRS_FAULTS" "$UVRS_FAULT_KINDS" "$@"; [ $UVRS_FAULTS = 5 ]'
        command = [UVRS, "--repeat", "4", "--check", "--faults=5", "sh", "-c", script, "sh", *words]
        result = self.execute(*command, UVRS_FAULT_KINDS="reads, order")
        replay = result.stderr.partition("to replay it:\nuvrs: ")[2].removesuffix("\n")
        self.assertTrue(replay.isprintable(), replay)
        again = self.execute("bash", "-c", replay)
        self.assertEqual(again.stdout, "|".join(["6", "reads, order", *words, ""]))
        self.assertNotIn("run 1", again.stderr)

    def test_a_failure_lists_the_last_faults_of_any_process(self):
        child = ["sh", "-c", '"$0" -c "$1"; exit', sys.executable, SAVER]
        result = self.execute(UVRS, "--fault-kinds", "errors", "--repeat", "2", *child)
        self.assertEqual(result.returncode, 3)
        self.assertRegex(result.stderr, r"#\d pid \d+: failed with ENOSPC: write /.*/a\\x1b.txt\n")
        self.assertEqual(self.execute(UVRS, "--repeat", "2", *child).returncode, 0)

    def test_ending_the_launcher_ends_the_run(self):
        command = [UVRS, "--repeat", "2", "sh", "-c", "echo ready; exec sleep 1000"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **pipes) as launcher:
            launcher.stdout.readline()
            launcher.terminate()
            self.assertEqual(launcher.stdout.read(), b"")

    def test_a_bad_value_is_named(self):
        for option, value in ("--fault-kinds", "read"), ("--repeat", "0"), ("--faults", "often"):
            result = self.execute(UVRS, option, value, "true")
            self.assertEqual(result.returncode, 125)
            self.assertRegex(result.stderr, f"^uvrs: {option} .*takes ")
