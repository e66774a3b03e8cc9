# SPDX-License-Identifier: GPL-2.0
"""Builds what is missing, and lays out the files that one boot needs."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from .spec import Spec

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")


class BuildError(Exception):
    pass


def output(*command: str | Path, stdin: bytes = b"", cwd: Path | None = None) -> bytes:
    """Progress and errors go to our standard error."""
    environment = {**os.environ, "PATH": f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}"}
    # An outer make's job server does not reach this far.
    environment.pop("MAKEFLAGS", None)
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, cwd=cwd, env=environment)
    if done.returncode:
        raise BuildError(f"failed: {' '.join(map(str, command))}")
    return done.stdout


def paths(*command: str | Path) -> list[Path]:
    return [Path(os.fsdecode(line)) for line in output(*command).splitlines()]


def build_tool() -> Path:
    (ROOT / "build").mkdir(exist_ok=True)
    with open(ROOT / "build/tmactl.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        output("make", "-s", "packages", cwd=ROOT)
        output("make", "-s", f"-j{os.cpu_count()}", "build/tmactl", cwd=ROOT)
    return ROOT / "build/tmactl"


class Image:
    """The files of one boot, in a directory that the guest also sees."""

    def __init__(self, spec: Spec, directory: Path) -> None:
        self.directory = directory
        output(HERE / "set-up", "--kernel", spec.kernel)
        [self.kernel] = paths(HERE / "kernel", spec.kernel)
        self.qemu, self.programs = paths(HERE / "build")
        self.release = (self.kernel / "release").read_text().strip()
        self.bin = directory / "bin"
        self.initramfs = directory / "initramfs"
        fast = self.kernel / "vmlinux"
        self.boot = fast if fast.exists() and not spec.kaslr else self.kernel / "vmlinuz"

        self._lay_out_programs()
        self._lay_out_modules(paths(HERE / "module", spec.kernel) if spec.module else [])
        self._pack_initramfs([*BOOT_MODULES, *["virtio_blk"] * bool(spec.disk_latency),
                              *["intel_uncore"] * spec.has_intel_uncore(), *["tma"] * spec.module])

    def _lay_out_programs(self) -> None:
        self.bin.mkdir()
        for program in "pmu-load", "patterns", "watch-writes":
            shutil.copy(self.programs / program, self.bin)
        shutil.copy(build_tool(), self.bin)
        # Ubuntu's /usr/bin/perf only runs one of these, and only if it is for the running kernel.
        if perfs := sorted(Path("/usr/lib/linux-tools").glob("*/perf")):
            (self.bin / "perf").symlink_to(perfs[-1])

    def _lay_out_modules(self, extra: list[Path]) -> None:
        modules = self.directory / "lib/modules" / self.release
        (modules / "extra").mkdir(parents=True)
        (modules / "build").symlink_to((self.kernel / "build").resolve())
        stock = self.kernel / "modules"
        if (stock / "kernel").exists():
            (modules / "kernel").symlink_to((stock / "kernel").resolve())
        for listing in [*stock.glob("modules.order"), *stock.glob("modules.builtin*")]:
            shutil.copy(listing, modules)
        for module in extra:
            shutil.copy(module, modules / "extra")
        output("depmod", "-b", self.directory, self.release)

    def _pack_initramfs(self, wanted: list[str]) -> None:
        tree = self.directory / "tree"
        (tree / "modules").mkdir(parents=True)
        (tree / "host-modules").symlink_to(self.directory / "lib/modules")
        shutil.copy(self.programs / "init", tree)
        steps = output("modprobe", "--show-depends", "--config", "/dev/null", "-d", self.directory,
                       "-S", self.release, "--all", *wanted)
        files = [line.removeprefix("insmod ").strip()
                 for line in os.fsdecode(steps).splitlines() if line.startswith("insmod ")]
        for number, file in enumerate(dict.fromkeys(files)):
            shutil.copy(file, tree / f"modules/{number:02}-{Path(file).name}")
        names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
        self.initramfs.write_bytes(output("cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0",
                                          stdin=names.encode(), cwd=tree))
