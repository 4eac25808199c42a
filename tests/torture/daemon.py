"""A daemon to mistreat. The scripts here take the program as their first argument."""

import os
import pathlib
import subprocess
import sys
import time

sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "model"))
from mount import Place  # noqa: E402

FIRNFS = os.path.abspath(sys.argv[1])


class Daemon(Place):
    def __init__(self, work, options="clock=manual"):
        self.work = pathlib.Path(work).resolve()
        super().__init__(self.work / "mnt")
        self.path.mkdir()
        self.store, self.options, self.environment, self.process = self.work / "store", options, dict(os.environ), None

    def preload(self, **settings):
        """Puts disk.c between the daemon and its store."""
        library = self.work / "disk.so"
        subprocess.run(
            ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, pathlib.Path(__file__).with_name("disk.c")],
            check=True,
        )
        self.environment |= {"LD_PRELOAD": str(library), "DISK_STORE": str(self.store), **settings}
        self.environment["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"

    def start(self):
        self.process = subprocess.Popen([FIRNFS, "-f", "-o", self.options, self.store, self.path], env=self.environment)
        while not (self.path / "sql").exists():
            assert self.process.poll() is None, "the store does not mount"
            time.sleep(0.002)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def unmount(self):
        subprocess.run([FIRNFS, "unmount", self.path], check=True)
        self.process.wait()

    def check(self):
        subprocess.run([FIRNFS, "check", self.store], check=True, stdout=subprocess.DEVNULL)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        if self.process.poll() is None:
            self.kill()
        subprocess.run([FIRNFS, "unmount", self.path], stderr=subprocess.DEVNULL)
