"""A daemon to mistreat. The scripts here take the program as their first argument."""

import mmap
import os
import pathlib
import shutil
import struct
import subprocess
import sys
import time

sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "model"))
from mount import Place  # noqa: E402

FIRNFS = os.path.abspath(sys.argv[1])
WRITES_AND_SYNCS, SYNCS, SQLITE_STEPS = range(3)  # the calls that disk.c can fail


class Daemon(Place):
    def __init__(self, work, options="clock=manual"):
        self.work = pathlib.Path(work).resolve()
        super().__init__(self.work / "mnt")
        self.path.mkdir()
        self.store, self.options, self.environment, self.process = self.work / "store", options, dict(os.environ), None

    def preload(self, durable=False):
        """Puts disk.c between the daemon and its store. A `durable` one can lose power."""
        with open(self.work / "faults", "w+b") as file:
            file.truncate(16)
            self.faults = mmap.mmap(file.fileno(), 16)
        settings = {"DISK_FAULTS": file.name}
        if durable:
            (self.work / "durable").mkdir()
            settings["DISK_DURABLE"] = str(self.work / "durable")
        library = self.work / "disk.so"
        subprocess.run(
            ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, pathlib.Path(__file__).with_name("disk.c")],
            check=True,
        )
        self.environment |= {"LD_PRELOAD": str(library), "DISK_STORE": str(self.store), **settings}
        self.environment["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"

    def plan_faults(self, code=0, succeed=0, fail=0, calls=WRITES_AND_SYNCS):
        """Gives how many of the failures last planned were not reached."""
        left = struct.unpack("iiii", self.faults)[2]
        self.faults[:] = struct.pack("iiii", code, succeed, fail, calls)
        return left

    def lose_power(self, loses):
        """After a kill. `loses` is asked, for each file, whether what was not synced is gone."""
        durable = self.work / "durable"
        (self.store / "firn.db-shm").unlink()
        for name in ("firn.db", "firn.db-wal"):
            if loses():
                shutil.copy(durable / name, self.store / name)
            shutil.copy(self.store / name, durable / name)
        with open(durable / "synced", "a+") as notes:
            notes.seek(0)
            synced = {tuple(line.split(" ", 2)[:2]): line.split(" ", 2)[2][:-1] for line in notes if line[-1] == "\n"}
            notes.truncate(0)
            for file in [file for file in self.store.glob("stages/**/*") if file.is_file()]:
                inode = str(file.stat().st_ino)
                if loses():
                    os.truncate(file, min(int(synced.get(("size", inode), 0)), file.stat().st_size))
                    file = file.rename(synced["name", inode]) if ("name", inode) in synced else file.unlink()
                if file:
                    notes.write(f"name {inode} {file}\nsize {inode} {file.stat().st_size}\n")

    def start(self):
        command, said = [FIRNFS, "-f", "-o", self.options, self.store, self.path], self.work / "stderr"
        with said.open("w") as stderr:
            self.process = subprocess.Popen(command, env=self.environment, stderr=stderr)
        while not (self.path / "sql").exists():
            assert self.process.poll() is None, f"the store does not mount: {said.read_text()}"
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
        if failure[0]:
            last = (self.work / "stderr").read_text().splitlines()[-5:]
            print(f"The daemon ended with {self.process.returncode}, after saying:", *last, sep="\n", file=sys.stderr)
        subprocess.run([FIRNFS, "unmount", self.path], stderr=subprocess.DEVNULL)
