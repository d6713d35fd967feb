"""Plays three chimes on the beat through Cuewire's C interface, into a WAV file.

cargo build --release -p cuewire-capi
python3 capi/examples/chimes.py target/release/libcuewire_c.so out.wav
"""

import array
import ctypes
import math
import sys
import wave
from ctypes import (
    byref,
    c_char_p,
    c_double,
    c_float,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)

RATE = 48_000
NOTHING = 1
NOTICE_STARTED = 1


class Notice(ctypes.Structure):
    """The start of CuewireNotice. A struct that gives its size may leave out later fields."""

    _fields_ = (
        ("struct_size", c_uint32),
        ("kind", c_uint32),
        ("play", c_uint64),
        ("frame", c_uint64),
        ("origin", c_uint32),
        ("reason", c_uint32),
        ("bar", c_uint64),
        ("beat", c_uint32),
        ("peer", c_uint32),
        ("entity", c_uint64),
        ("event", c_char_p),
    )


class CuewireError(Exception):
    """A call returned a negative result."""


class Cuewire:
    """The shared library."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.cuewire_last_error.restype = c_char_p

    def call(self, name: str, *arguments: object) -> int:
        """Calls cuewire_NAME, and raises its error."""
        result: int = getattr(self.library, f"cuewire_{name}")(*arguments)
        if result < 0:
            raise CuewireError(self.library.cuewire_last_error().decode())
        return result

    def make(self, name: str, *arguments: object) -> c_void_p:
        """Calls a function whose last argument receives a handle."""
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle


def make_bank(cuewire: Cuewire) -> c_void_p:
    """A game would call `cuewire.make("bank_open", b"bank.toml")`. This one makes its sound up."""
    chime = [0.4 * math.sin(frame * 0.09) * math.exp(frame / -4000) for frame in range(RATE // 2)]
    builder = cuewire.make("bank_builder_create", None)
    cuewire.call("bank_builder_text", builder, b"bank.toml", b"events.chime.play = 'chime'")
    samples = (c_float * len(chime))(*chime)
    cuewire.call("bank_builder_clip", builder, b"chime", RATE, 1, samples, c_size_t(len(chime)))
    return cuewire.make("bank_builder_build", builder)


def main(library: str, path: str) -> None:
    cuewire = Cuewire(library)
    bank = make_bank(cuewire)
    engine, renderer = c_void_p(), c_void_p()
    cuewire.call("engine_offline", bank, None, byref(engine), byref(renderer))
    cuewire.call("bank_destroy", bank)
    cuewire.call("set_tempo", engine, c_double(120), 4)
    on_the_beat = cuewire.make("quantized", engine, c_double(1))

    try:
        cuewire.call("post", engine, b"chimes", None, None)
    except CuewireError as error:
        print(error)

    block = (c_float * (2 * RATE // 10))()
    notice = Notice(ctypes.sizeof(Notice))
    with wave.open(path, "wb") as out:
        out.setparams((2, 2, RATE, 0, "NONE", ""))
        for tenth in range(20):
            if tenth in (2, 8, 11):
                play = c_uint64()
                cuewire.call("post", on_the_beat, b"chime", None, byref(play))
                cuewire.call("set_pitch", engine, play, c_float(tenth * 100))
            cuewire.call("render", renderer, block, c_size_t(len(block)))
            out.writeframes(array.array("h", (round(sample * 32767) for sample in block)))
            while cuewire.call("next_notice", engine, byref(notice)) != NOTHING:
                if notice.kind == NOTICE_STARTED:
                    print(f"{notice.event.decode()} started on frame {notice.frame}")

    cuewire.call("engine_destroy", on_the_beat)
    cuewire.call("engine_destroy", engine)
    cuewire.call("renderer_destroy", renderer)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: chimes.py LIBRARY OUT.wav")
    main(sys.argv[1], sys.argv[2])
