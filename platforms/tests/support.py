"""Running the program here and on the platform under test. `./x` has built both, and names them in the environment."""

import json
import os
import queue
import subprocess
import tempfile
import threading
import time
import unittest
from array import array
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ["CUEWIRE_TARGET"])
LINUX = [TARGET / "debug/cuewire"]
RUNNER = os.environ.get("CUEWIRE_RUNNER", "").split()
THERE = [*RUNNER, os.environ.get("CUEWIRE_PROGRAM")]


def samples(wav):
    data = Path(wav).read_bytes()
    body = data[data.index(b"data") + 8 :]
    return array("f", body[: len(body) // 4 * 4])


def wait_for(what, found):
    deadline = time.monotonic() + 60
    while not (value := found()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *command, **settings):
        ran = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=900, check=False, **settings
        )
        self.assertEqual(ran.returncode, 0, f"{command}\n{ran.stdout}{ran.stderr}")
        return ran.stdout

    def ask(self, *command):
        return json.loads(self.call(*command, "--json"))

    def spawn(self, *command, **settings):
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, **settings))
        self.addCleanup(process.kill)
        return process

    def start(self, *command, **settings):
        """A program that goes on, and the first line that it prints."""
        process, lines = self.spawn(*command, "--json", stdout=subprocess.PIPE, **settings), queue.Queue()
        threading.Thread(target=lambda: [lines.put(line) for line in process.stdout], daemon=True).start()
        return process, json.loads(lines.get(timeout=60))

    def write_hum(self):
        """A bank whose loop `hum` is a steady 0.25 on both speakers."""
        self.call(
            "sox", "-D", "-n", "-r", "48000", "-c", "2", "-b", "16", "hum.wav", "trim", "0", "1", "dcshift", "0.25"
        )
        (self.folder / "bank.toml").write_text('events.hum = { play = "hum.wav", loop = true }')
