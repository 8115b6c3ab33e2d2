"""The checker's options, under the launcher and as variables. UVRS names the launcher."""

import os
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

UVRS = Path(os.environ["UVRS"])
HERE = Path(__file__).resolve().parent


class Check(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        library = [UVRS.parent / "libuv.so.1", f"-Wl,-rpath,{UVRS.parent}"]
        sources = [HERE / "mistakes.c", f"-I{HERE.parents[1] / 'include'}"]
        subprocess.run(["cc", *sources, *library, "-o", cls.folder / "mistakes"], check=True)

    def shell(self, script):
        script = f"ulimit -c 0; exec {script.replace('uvrs', str(UVRS))}"
        options = {"cwd": self.folder, "capture_output": True, "text": True, "timeout": 60}
        return subprocess.run(["sh", "-c", script], check=False, **options)

    def ends(self, script, status, last_line):
        run = self.shell(script)
        self.assertEqual((run.returncode, run.stderr.splitlines()[-1]), (status, last_line), run)
        return run

    def test_a_run_ends_with_its_count(self):
        self.ends("uvrs --check ./mistakes", 0, "uvrs: check: no findings")
        self.ends("uvrs --check ./mistakes warning", 0, "uvrs: check: 0 errors, 1 warning")
        count = "uvrs: check: 1 error, 0 warnings"
        self.ends("uvrs --check ./mistakes error warning", -signal.SIGABRT, count)
        self.ends("env UVRS_CHECK=1 ./mistakes error warning", -signal.SIGABRT, count)

    def test_keeps_going_unless_memory_would_be_corrupted(self):
        for start in "uvrs --keep-going", "env UVRS_CHECK=1 UVRS_KEEP_GOING=on":
            run = self.ends(
                f"{start} ./mistakes error warning", 0, "uvrs: check: 1 error, 1 warning"
            )
            self.assertEqual(run.stdout, "end\n")
            self.ends(f"{start} ./mistakes reinit", 0, "uvrs: check: 1 error, 0 warnings")
            run = self.shell(f"{start} ./mistakes fatal")
            self.assertEqual(run.returncode, -signal.SIGABRT)
            self.assertIn("cannot keep going", run.stderr)

    def test_a_repeat_is_printed_once_whatever_the_process(self):
        script = "uvrs --keep-going sh -c './mistakes error error; ./mistakes error'"
        run = self.ends(script, 0, "uvrs: check: 1 error, 0 warnings")
        self.assertEqual(run.stderr.count("closed twice"), 1)

    def test_error_exitcode(self):
        hidden = "sh -c './mistakes warning 2>/dev/null; true'"
        self.assertEqual(self.shell(f"uvrs --error-exitcode 9 {hidden}").returncode, 9)
        self.assertEqual(self.shell("uvrs --error-exitcode 9 sh -c 'exit 3'").returncode, 3)
        linked = "env UVRS_CHECK=1 UVRS_ERROR_EXITCODE=9 ./mistakes"
        run = self.shell(f"{linked} warning")
        self.assertEqual(
            (run.returncode, run.stdout, self.shell(linked).returncode), (9, "end\n", 0)
        )

    def test_each_report_prints_the_line_that_silences_it(self):
        reports = self.shell("uvrs --keep-going ./mistakes error warning").stderr
        lines = re.findall("to suppress: (.*)", reports)
        self.assertEqual(lines, ["double-close:close_twice", "use-after-close:start_closed"])
        spellings = (
            "\n".join(lines),
            f"\ufeff{lines[0]}\r\n\r\n# Known\r\n  {lines[1]}  # Too\r\n",
            "Double-Close : *_twice\r*:mistakes\r",
        )
        for text in spellings:
            (self.folder / "known").write_bytes(text.encode())
            script = "uvrs --suppress known --error-exitcode 9 ./mistakes chdir error warning"
            self.ends(script, 0, "uvrs: check: no findings (2 suppressed)")
            run = self.shell("env UVRS_CHECK=1 UVRS_SUPPRESS=known ./mistakes error warning")
            self.assertEqual((run.returncode, run.stderr), (0, ""))

    def test_a_suppression_needs_both_its_kind_and_its_function(self):
        (self.folder / "known").write_text("double-close:start_closed\nuse-after-close:start\n")
        count = "uvrs: check: 0 errors, 1 warning"
        self.ends("uvrs --suppress known ./mistakes warning", 0, count)

    def test_a_bad_line_is_named(self):
        for text in "# Fine\n\nno-such-kind:main\n", "\n\ndouble-close\n", "\n\nblocked:\n":
            (self.folder / "known").write_text(text)
            run = self.shell("uvrs --suppress known ./mistakes")
            self.assertEqual((run.returncode, run.stdout), (125, ""))
            self.assertIn("line 3", run.stderr)
            self.assertIn(
                "line 3", self.shell("env UVRS_CHECK=1 UVRS_SUPPRESS=known ./mistakes").stderr
            )

    def test_bad_values_are_refused(self):
        for option in "--timeout soon", "--error-exitcode 256", "--suppress absent", "--log no/log":
            run = self.shell(f"uvrs {option} ./mistakes")
            self.assertEqual(run.returncode, 125)
            self.assertIn(option.split()[0], run.stderr)

    def test_the_log_has_every_report_whole(self):
        log = self.folder / "log"
        log.write_text("stale\n")
        script = (
            "uvrs --log log --keep-going sh -c './mistakes chdir error & ./mistakes warning; wait'"
        )
        self.assertEqual(self.shell(script).stderr, "uvrs: check: 1 error, 1 warning\n")
        report = r"uvrs: (error|warning): .*\nuvrs:   in process \d+ .*\n(uvrs:   .*\n)+"
        self.assertRegex(log.read_text(), f"^({report}){{2}}uvrs: check: 1 error, 1 warning\n$")

        log.unlink()
        many = "for i in $(seq 20); do ./mistakes chdir warning & done; wait"
        script = f"env UVRS_CHECK=1 UVRS_LOG=log sh -c '{many}'"
        self.assertEqual(self.shell(script).stderr, "")
        self.assertEqual(len(re.findall(f"{report}(?<=start_closed\n)", log.read_text())), 20)

    def test_timeout_says_what_keeps_each_process_alive_and_ends_them(self):
        script = "uvrs --timeout 2 sh -c './mistakes stuck 2>/dev/null & setsid ./mistakes open'"
        report = self.ends(script, 124, "uvrs: timeout: ending the run after 2s").stderr
        self.assertRegex(
            report, r"tcp handle .*, at 127\.0\.0\.1:\d+\n.*made in\n(.*\n)?.*leave_open"
        )
        self.assertRegex(report, "fs_event handle .*, /usr/lib\n")
        self.assertRegex(report, r"timer handle's callback for \d+ ms\n.*\n.*never_return")
        self.assertNotIn("by timer", report)
        child = re.search(r"process handle .*, process (\d+) \(sleep 30\)", report)[1]
        self.assertFalse(Path("/proc", child).exists())

    def test_timeout_without_a_launcher(self):
        run = self.shell("env UVRS_TIMEOUT=1.5 ./mistakes stuck")
        self.assertEqual(run.returncode, 124)
        self.assertIn("never_return", run.stderr)

    def test_timeout_alone_checks_nothing_and_holds_nothing_up(self):
        run = self.shell("uvrs --timeout 1000 ./mistakes error")
        self.assertEqual((run.returncode, run.stderr), (0, ""))

    def test_timeout_is_in_real_time(self):
        for start in "uvrs --timeout 30 --virtual-clock", "env UVRS_TIMEOUT=30 UVRS_CLOCK=virtual":
            self.assertEqual(self.shell(f"{start} ./mistakes hour").stdout, "end\n")

    def test_help_fits_one_screen(self):
        lines = self.shell("uvrs --help").stdout.splitlines()
        self.assertLessEqual(len(lines), 24)
        self.assertLessEqual(max(map(len, lines)), 80)
