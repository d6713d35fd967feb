"""Measures speech with tools that are not Cuewire's. Files are raw 32-bit floats in mono.

stoi SPOKEN HEARD RATE   prints the mean STOI and the least and greatest delay, over stretches of three seconds
libopus PACKETS OUT      decodes hex packets at 16 kHz; `fec HEX` is the copy that a packet has of the one before
"""

import ctypes
import sys

import numpy as np
from pystoi import stoi
from scipy import signal

STRETCH_SECONDS = 3


def envelope(samples, rate):
    return signal.sosfiltfilt(signal.butter(2, 100, fs=rate, output="sos"), np.abs(samples))


def measure(spoken, heard, rate):
    scores, delays, length = [], [], STRETCH_SECONDS * rate
    for start in range(0, len(spoken) - length + 1, length):
        said, window = spoken[start : start + length], heard[start : start + length + rate]
        if said.any():
            shapes = [envelope(samples, rate) for samples in (window, said)]
            delay = int(signal.correlate(shapes[0], shapes[1] - shapes[1].mean(), "valid").argmax())
            scores.append(stoi(said, window[delay : delay + length], rate))
            delays.append(delay / rate)
    print(np.mean(scores), min(delays), max(delays))


def decode(lines):
    opus, out = ctypes.CDLL("libopus.so.0"), (ctypes.c_float * 320)()
    opus.opus_decoder_create.restype = ctypes.c_void_p
    decoder = ctypes.c_void_p(opus.opus_decoder_create(16000, 1, ctypes.byref(ctypes.c_int())))
    for line in lines:
        packet = bytes.fromhex(line.split()[-1])
        frames = opus.opus_decode_float(decoder, packet, len(packet), out, 320, int(line.startswith("fec")))
        if frames != 320:
            sys.exit(f"libopus gave {frames} for {line}")
        yield from out


if sys.argv[1] == "stoi":
    measure(*(np.fromfile(path, np.float32).astype(float) for path in sys.argv[2:4]), int(sys.argv[4]))
else:
    with open(sys.argv[2], encoding="ascii") as packets:
        np.fromiter(decode(packets), np.float32).tofile(sys.argv[3])
