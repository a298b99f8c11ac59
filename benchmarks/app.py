"""Measures the real app from outside, through a pseudo-terminal, while the 15x15 surface runs flat out.

    python benchmarks/app.py [--minutes 10] [--workers N] [--size 160x48]

It needs a Unix. On a busy machine trust the share by processor time, and none of the wall-clock figures.
"""

import argparse
import json
import os
import pty
import re
import select
import statistics
import subprocess
import sys
import tempfile
import termios
import time

import psutil

SURFACE = ["smart-surface", "--set", "size=15"]
MOMENT = re.compile(r"run \d+ · trial [\d,]+ · step \d+".encode())


class Terminal:
    """The app in a terminal. A frame is counted whenever the step under the grid is seen to change."""

    def __init__(self, arguments, size, cache):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, size[::-1])
        environment = os.environ | {"COORDTUI_CACHE": cache, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        environment["COORDTUI_DATA"] = tempfile.mkdtemp(dir=cache)  # empty, so that nothing resumes
        self.began, self.frames, self.moment = time.perf_counter(), [], b""
        command = [sys.executable, "-m", "coordtui", *arguments]
        self.process = psutil.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=environment)
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()
        os.close(self.master)

    def read(self, seconds, until=None):
        """Returns the match, if `until` is a pattern and it is seen in time."""
        deadline, tail = time.perf_counter() + seconds, b""
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                try:
                    chunk = os.read(self.master, 1 << 16)
                except OSError:  # the app has gone
                    return None
                for moment in MOMENT.findall(chunk):
                    self.frames += [time.perf_counter()] * (moment != self.moment)
                    self.moment = moment
                if until and (found := re.search(until.encode(), tail + chunk)):
                    return found
                tail = chunk[-100:]
        return None

    def press(self, keys, until):
        """The seconds until the answer is on the screen."""
        began = time.perf_counter()
        os.write(self.master, keys.encode())
        assert self.read(60, until), f"{until} was not shown"
        return time.perf_counter() - began

    def go_flat_out(self):
        assert self.read(300, r"[1-9][\d,]*/[\d,]+ runs"), "no run finished"
        self.press("+++", "flat out")

    def quit(self):
        family, began = self.process.children(recursive=True), time.perf_counter()
        os.write(self.master, b"q")
        self.read(10)
        self.process.wait(10)
        return time.perf_counter() - began, sum(child.is_running() for child in family)

    @property
    def cpu(self):
        return sum(self.process.cpu_times()[:2])


def headless(arguments, cache):
    """The seconds that it took, without compiling."""
    command = [sys.executable, "-m", "coordtui", "run", *arguments, "--json"]
    done = subprocess.run(command, env=os.environ | {"COORDTUI_CACHE": cache}, capture_output=True, check=True)
    return json.loads(done.stdout)["seconds"]


def first_frame(size, cache):
    with Terminal(SURFACE, size, cache) as terminal:
        while len(terminal.frames) < 2 and terminal.process.poll() is None:
            terminal.read(0.02)
        print(f"first moving frame, nothing cached: {terminal.frames[1] - terminal.began:.2f} s", end=" ")
        print(f"({terminal.cpu:.2f} s of processor time)")
        terminal.read(1)
        print("quitting while it compiles: {:.2f} s, {} processes left".format(*terminal.quit()))


def flat_out(arguments, size, cache):
    headless([*arguments, "--runs", "1"], cache)
    runs = max(40, round(40 * 15 / headless([*arguments, "--runs", "40"], cache)))
    arguments = [*arguments, "--runs", str(runs)]
    before = headless(arguments, cache)
    with Terminal(arguments, size, cache) as terminal:
        terminal.go_flat_out()
        began, cpu, screen = time.perf_counter(), terminal.cpu, _screen_cpu(terminal)
        seconds = float(terminal.read(3600, r"runs in ([\d.]+) s")[1])
        frames = sum(frame > began for frame in terminal.frames) / (time.perf_counter() - began)
        share = 1 - (_screen_cpu(terminal) - screen) / (terminal.cpu - cpu)
        each = (_screen_cpu(terminal) - screen) / frames / (time.perf_counter() - began)
    alone = (before + headless(arguments, cache)) / 2
    print(f"frames a second: {frames:.1f} ({1000 * each:.1f} ms of processor time each)")
    print(f"share of headless speed: {alone / seconds:.0%} ({runs} runs in {seconds:.1f} s, against {alone:.1f} s)")
    print(f"share of the app's processor time that went to the experiment: {share:.0%}")


def _screen_cpu(terminal):
    main = min(terminal.process.threads())
    return main.user_time + main.system_time


def keys_and_memory(arguments, size, cache, minutes):
    with Terminal([*arguments, "--runs", "10000000"], size, cache) as terminal:
        terminal.go_flat_out()
        waits = []
        for answer in ["paused", "flat out"] * 20:
            terminal.read(0.23)
            waits.append(1000 * terminal.press(" ", answer))
        print(f"a key is answered in {statistics.median(waits):.0f} ms (median), {max(waits):.0f} ms at worst")
        sizes = []
        for _ in range(10):
            terminal.read(6 * minutes)
            sizes.append(f"{terminal.process.memory_info().rss / 1e6:.0f}")
        print(f"megabytes in memory over {minutes:g} minutes: {' '.join(sizes)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10, help="how long memory is watched")
    parser.add_argument("--workers", help="for the app and for the headless runs")
    parser.add_argument("--size", default="160x48", help="of the terminal")
    given = parser.parse_args()
    size = tuple(map(int, given.size.split("x")))
    arguments = [*SURFACE, *(["--workers", given.workers] if given.workers else [])]
    with tempfile.TemporaryDirectory() as cache:
        first_frame(size, cache)
        flat_out(arguments, size, cache)
        keys_and_memory(arguments, size, cache, given.minutes)
        print(f"load average: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
