"""A platform renders, replays and fingerprints as x86-64 Linux does."""

import os
import shutil

from support import LINUX, ROOT, TARGET, THERE, InFolder, samples

IS_WEB = os.environ["CUEWIRE_PLATFORM"] == "web"
PROGRAM = (
    ["node", ROOT / "bindings/web/test/scenes.mjs", TARGET / "wasm32-unknown-unknown/web/examples/scenes.wasm"]
    if IS_WEB
    else THERE
)
# Each is its name, rate, channels, bits and what sox makes.
SOUNDS = [
    "saw.wav 44100 1 16 synth 1 sawtooth 110-440 vol 0.3",
    "noise.flac 48000 2 16 synth 1.5 pinknoise brownnoise vol 0.3",
    "bell.wav 96000 1 24 synth 0.7 pluck 660 vol 0.5",
    "chord.wav 22050 2 32 synth 1 sine 220 triangle 330 vol 0.2",
]


class SameBytes(InFolder):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "platforms/scenes", self.folder, dirs_exist_ok=True)
        for name, rate, channels, bits, *effects in map(str.split, SOUNDS):
            self.call("sox", "-R", "-n", "-r", rate, "-c", channels, "-b", bits, name, *effects)

    def assert_same(self, *arguments):
        self.call(*LINUX, *arguments, "-o", "linux.wav")
        self.call(*PROGRAM, *arguments, "-o", "there.wav")
        self.assertGreater(max(samples(self.folder / "linux.wav")), 0.01)
        linux, there = ((self.folder / name).read_bytes() for name in ("linux.wav", "there.wav"))
        first = next((at for at, pair in enumerate(zip(linux, there)) if pair[0] != pair[1]), None)
        self.assertEqual((first, len(there)), (None, len(linux)))

    def test_every_kind_of_processing_in_each_layout(self):
        scene = (self.folder / "scene.toml").read_text()
        for rate, channels in [(48000, 2), (44100, 6), (96000, 1)]:
            with self.subTest(rate=rate, channels=channels):
                (self.folder / "scene.toml").write_text(f"rate = {rate}\nchannels = {channels}\n{scene}")
                self.assert_same("render", "scene.toml")

    def test_the_examples_with_their_sounds_decoded(self):
        # A lossy decoder is held to equal bits on one platform only.
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        self.call("oggdec", "--quiet", *self.folder.glob("examples/sounds/*.ogg"))
        for scene in sorted(self.folder.glob("examples/*/scene.toml")):
            with self.subTest(scene.parent.name):
                bank = scene.with_name("bank.toml")
                bank.write_text(bank.read_text().replace(".ogg", ".wav"))
                self.assert_same("render", scene.relative_to(self.folder))

    def test_a_pack_and_a_recording_from_linux(self):
        self.call(*LINUX, "pack", "bank.toml", "-o", "game.cwb", "--encode", "flac")
        self.call(*LINUX, "render", "scene.toml", "-o", "first.wav", "--record", "linux.cwr")
        self.assert_same("replay", "linux.cwr", "--bank", "game.cwb")
        self.assertTrue(samples(self.folder / "there.wav") == samples(self.folder / "first.wav"))

    if not IS_WEB:

        def test_its_recording_its_pack_and_its_fingerprint_on_linux(self):
            self.call(*THERE, "render", "scene.toml", "-o", "there.wav", "--record", "there.cwr")
            self.call(*LINUX, "replay", "there.cwr", "-o", "linux.wav")
            self.assertTrue(samples(self.folder / "linux.wav") == samples(self.folder / "there.wav"))
            made = []
            for program in (LINUX, THERE):
                self.call(*program, "pack", "bank.toml", "-o", "game.cwb", "--encode", "flac")
                made.append(
                    (self.ask(*program, "check", "bank.toml")["fingerprint"], (self.folder / "game.cwb").read_bytes())
                )
            self.assertTrue(made[0] == made[1])
