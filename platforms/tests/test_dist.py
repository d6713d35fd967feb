"""The archives, as a game's build uses them."""

import os
import shutil

from support import ROOT, TARGET, InFolder

PROJECT = """cmake_minimum_required(VERSION 3.16)
project(game C)
find_package(cuewire 0.1 REQUIRED)
foreach(library cuewire static)
  add_executable(with_${library} game.c)
  target_link_libraries(with_${library} cuewire::${library} m)
endforeach()
"""
HEARD = "ben hears `bell` from the network"


class Archives(InFolder):
    def unpack(self, triple):
        shutil.unpack_archive(next((TARGET / "dist-test").glob(f"*{triple}*")), self.folder)
        shutil.copy(ROOT / "capi/examples/two_players.c", self.folder / "game.c")
        (self.folder / "CMakeLists.txt").write_text(PROJECT)
        package = next(self.folder.glob("cuewire-*"))
        licences = (package / "THIRD-PARTY-LICENCES.txt").read_text()
        for words in ["symphonia", "MPL-2.0", "rusty_enet", "Permission is hereby granted"]:
            self.assertIn(words, licences)
        return package

    def test_linux_by_pkg_config_and_by_cmake(self):
        package = self.unpack("x86_64-unknown-linux")
        self.assertIn("soname: [libcuewire_c.so]", self.call("readelf", "-d", package / "lib/libcuewire_c.so"))
        found = {
            **os.environ,
            "PKG_CONFIG_PATH": str(package / "lib/pkgconfig"),
            "LD_LIBRARY_PATH": str(package / "lib"),
        }
        self.call("cc", "game.c", *self.call("pkg-config", "--cflags", "--libs", "cuewire", env=found).split(), "-lm")
        self.assertIn(HEARD, self.call("./a.out", env=found))
        self.call("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={package}")
        self.call("cmake", "--build", "build")
        for program in ("build/with_cuewire", "build/with_static"):
            self.assertIn(HEARD, self.call(program))
        self.assertIn("cuewire", self.call(package / "bin/cuewire", "--version"))

    def test_windows_by_cmake(self):
        package = self.unpack("windows")
        cross = ["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc"]
        self.call(
            "cmake",
            "-B",
            "build",
            f"-DCMAKE_PREFIX_PATH={package}",
            *cross,
            "-DCMAKE_C_STANDARD_LIBRARIES=-l:libwinpthread.a",
        )
        self.call("cmake", "--build", "build")
        self.assertIn(HEARD, self.call("wine", "build/with_static.exe"))
        shutil.copy(package / "bin/cuewire_c.dll", self.folder / "build")
        self.assertIn(HEARD, self.call("wine", "build/with_cuewire.exe"))

    def test_arm_holds_arm_code(self):
        package = self.unpack("aarch64")
        for file in ("bin/cuewire", "lib/libcuewire_c.so", "lib/libcuewire_c.a"):
            self.assertIn("AArch64", self.call("readelf", "-h", package / file))
