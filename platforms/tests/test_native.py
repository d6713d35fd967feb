"""The program and the C library, on Windows or on ARM."""

import os
import shutil
from pathlib import Path

from support import LINUX, ROOT, RUNNER, THERE, InFolder, samples, wait_for


class Native(InFolder):
    def test_paths_beyond_ascii(self):
        self.write_hum()
        folder = self.folder / "Звуки 音 🎵"
        folder.mkdir()
        (self.folder / "hum.wav").rename(folder / "ñandú.wav")
        (folder / "bänk.toml").write_text('events.hum = { play = "ñandú.wav", loop = true }')
        (folder / "場面.toml").write_text('bank = "bänk.toml"\nseconds = 0.1\ncues = [{ post = "hum" }]')
        for _ in range(2):
            self.call(*THERE, "render", f"{folder.name}/場面.toml", "-o", f"{folder.name}/出力.wav")
        self.assertEqual(list(samples(folder / "出力.wav")), [0.25] * 9600)
        self.assertEqual(len(list(folder.iterdir())), 4)

    def test_a_c_program_on_the_shared_library(self):
        built = Path(os.environ["CUEWIRE_BUILT"])
        library = shutil.copy(
            next(it for it in (built / "cuewire_c.dll", built / "libcuewire_c.so") if it.exists()), self.folder
        )
        source, headers = ROOT / "capi/examples/two_players.c", ROOT / "capi/include"
        flags = (
            ["-Wl,-rpath,$ORIGIN", "-Wl,--allow-shlib-undefined", "-lm"]
            if library.endswith("so")
            else ["-static", "-pthread"]
        )
        self.call(
            os.environ["CUEWIRE_CC"], "-Wall", "-Werror", source, "-I", headers, library, *flags, "-o", "game.exe"
        )
        self.assertIn("ben hears `bell` from the network, on his right", self.call(*RUNNER, "./game.exe"))

    def test_a_session_outlives_a_dead_peer_whichever_end_relays(self):
        self.write_hum()
        for index, (server, client) in enumerate([(LINUX, THERE), (THERE, LINUX)]):
            with self.subTest(server=server):
                self.outlive_a_dead_peer(index, server, client)

    def outlive_a_dead_peer(self, index, server, client):
        _, relay = self.start(*server, "relay", "bank.toml", "--listen", "127.0.0.1:0", "--key", "sesame")

        def join(name):
            flags = [
                "--join",
                relay["address"],
                "--key",
                "sesame",
                "--output",
                f"{name}{index}.wav",
                "--socket",
                f"{name}{index}",
            ]
            process, _ = self.start(*client, "serve", "bank.toml", *flags)

            def send(*words):
                return self.ask(*client, "send", "--socket", f"{name}{index}", *words)

            wait_for("a session", lambda: send("session_status")["phase"] == "joined")
            return process, send

        def hears(level):
            wait_for(
                f"a level of {level}", lambda: samples(self.folder / f"ana{index}.wav")[-2:].tolist() == [level] * 2
            )

        (_, ana), (dead, ben) = join("ana"), join("ben")
        ben("post", "hum", "lasting", "true")
        hears(0.25)
        peer = ana("session_status")["peer"]
        dead.kill()
        hears(0)
        join("cy")[1]("post", "hum", "lasting", "true")
        hears(0.25)
        self.assertEqual(ana("session_status")["peer"], peer)
