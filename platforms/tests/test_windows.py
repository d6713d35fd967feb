"""What only Windows has, as Wine gives it."""

import os
import signal
import subprocess
from array import array
from unittest import mock

from support import THERE, InFolder, samples, wait_for


class Windows(InFolder):
    def test_wasapi_plays_and_can_be_suspended(self):
        self.write_hum()
        private = {"PULSE_SERVER": f"unix:{self.folder}/pulse.sock", "PULSE_RUNTIME_PATH": str(self.folder)}
        private |= {"PULSE_STATE_PATH": str(self.folder), "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        self.enterContext(mock.patch.dict(os.environ, private))
        sink = "module-null-sink sink_name=nul rate=48000 channels=2 format=float32le norewinds=1"
        socket = f"module-native-protocol-unix socket={self.folder}/pulse.sock auth-anonymous=1"
        flags = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"]
        self.spawn("pulseaudio", *flags, "-L", sink, "-L", socket, stderr=subprocess.DEVNULL)
        wait_for("the sound server", (self.folder / "pulse.sock").exists)
        heard = self.folder / "heard.raw"
        with heard.open("wb") as file:
            self.spawn(
                "parec", "--device=nul.monitor", "--format=float32le", "--rate=48000", "--latency-msec=20", stdout=file
            )

        def hears(level):
            def is_steady():
                data = heard.read_bytes()
                last = array("f", data[: len(data) // 8 * 8][-4000:])
                return last and all(abs(sample - level) < 1e-4 for sample in last)

            wait_for(f"a level of {level}", is_steady)

        self.start(*THERE, "serve", "bank.toml", "--socket", "wasapi")
        for words, level in [(["post", "hum"], 0.25), (["suspend_output"], 0), (["resume_output"], 0.25)]:
            self.ask(*THERE, "send", "--socket", "wasapi", *words)
            hears(level)
        self.assertIn("wasapi", self.ask(*THERE, "send", "--socket", "wasapi", "output")["output"]["name"].lower())

    def test_ctrl_c_finishes_the_file_while_a_client_holds_the_named_pipe(self):
        self.write_hum()
        daemon, ready = self.start(
            *THERE, "serve", "bank.toml", "--output", "out.wav", "--socket", "ctrl-c", stderr=subprocess.PIPE
        )
        self.assertEqual(ready["socket"], r"\\.\pipe\ctrl-c")
        self.ask(*THERE, "send", "--socket", "ctrl-c", "post", "hum")
        self.start(*THERE, "send", "--socket", "ctrl-c", "subscribe", "notices")
        second = subprocess.run(
            [*THERE, "serve", "bank.toml", "--output", "null", "--socket", "ctrl-c"],
            cwd=self.folder,
            capture_output=True,
            timeout=60,
            check=False,
        )
        self.assertEqual(second.returncode, 1)
        wait_for("sound", lambda: 0.25 in samples(self.folder / "out.wav"))
        # Wine turns this into the console's Ctrl-C.
        daemon.send_signal(signal.SIGINT)
        self.assertEqual((daemon.wait(30), daemon.stderr.read()), (0, b""))
        self.assertEqual(int(self.call("soxi", "-s", "out.wav")) * 2, len(samples(self.folder / "out.wav")))
