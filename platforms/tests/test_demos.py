"""`./x demo NAME -o DIR`: each player hears the music, and the other's steps."""

import operator

from support import ROOT, InFolder, samples


def energy(run):
    return sum(map(operator.mul, run, run))


class Demos(InFolder):
    def check(self, name):
        said = self.call(ROOT / "x", "demo", name, "-o", "out")
        for player in ("ana", "ben"):
            file = self.folder / f"out/{player}.wav"
            self.assertIn(f"{player} hears the other's step", said)
            self.assertEqual(self.call("soxi", "-e", file).strip(), "Floating Point PCM")
            self.assertGreaterEqual(float(self.call("soxi", "-D", file)), 5)
            self.assertGreater(energy(samples(file)[-9600:]) / 9600, 1e-5)
        self.assertIn("ben hears the other's music", said)

    def test_bevy(self):
        self.check("bevy")

    def test_csharp(self):
        self.check("csharp")

    def test_web(self):
        self.check("web")
