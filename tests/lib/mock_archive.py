# SPDX-License-Identifier: GPL-2.0
"""A small signed apt archive in a directory, with packages in the shape of Debian's kernels."""

import hashlib
import lzma
import struct
import subprocess
import tempfile
from pathlib import Path


def output(*command: str | Path, stdin: bytes = b"", cwd: Path | None = None) -> bytes:
    return subprocess.run(command, input=stdin, cwd=cwd, check=True, capture_output=True).stdout


def write_files(directory: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def boot_image(kernel: bytes) -> bytes:
    """A bzImage as Documentation/arch/x86/boot.rst lays it out, with one sector of set-up code."""
    payload = lzma.compress(kernel)
    header = bytearray(1024)
    header[0x1f1] = 1
    struct.pack_into("<II", header, 0x248, 0, len(payload))
    return bytes(header) + payload


class Archive:
    def __init__(self, directory: Path, label: str = "Debian") -> None:
        self.directory = directory
        self.label = label
        self.address = f"file:{directory}"
        self.keyring = directory / "keyring.gpg"
        self._key = directory / "key"
        directory.mkdir()
        self._key.write_bytes(output("sqop", "generate-key", label))
        self.keyring.write_bytes(
            output("sqop", "extract-cert", "--no-armor", stdin=self._key.read_bytes()))

    def _pool(self, suite: str) -> Path:
        pool = self.directory / "pool" / suite
        pool.mkdir(parents=True, exist_ok=True)
        return pool

    def add_package(self, suite: str, name: str, version: str = "1", depends: str = "",
                    files: dict[str, bytes] | None = None, installed_kib: int = 1) -> None:
        control = (f"Package: {name}\nVersion: {version}\nArchitecture: amd64\nMaintainer: tests\n"
                   f"Installed-Size: {installed_kib}\nDescription: a mock\n"
                   + (f"Depends: {depends}\n" if depends else ""))
        with tempfile.TemporaryDirectory() as tree:
            write_files(Path(tree), {"DEBIAN/control": control.encode(), **(files or {})})
            Path(tree, "DEBIAN").chmod(0o755)
            output("dpkg-deb", "-Znone", "--root-owner-group", "--build", tree, self._pool(suite))

    def add_source(self, suite: str, name: str, version: str) -> None:
        """A source package with one file, VERSION."""
        with tempfile.TemporaryDirectory() as tree:
            write_files(Path(tree), {
                "VERSION": version.encode(),
                "debian/source/format": b"3.0 (native)\n",
                "debian/control": f"Source: {name}\nMaintainer: tests <tests@tmactl.example>\n\n"
                                  f"Package: {name}\nArchitecture: any\n".encode(),
                "debian/changelog": f"{name} ({version}) {suite}; urgency=low\n\n  * A mock.\n\n"
                                    " -- tests <tests@tmactl.example>  "
                                    "Thu, 01 Jan 2026 00:00:00 +0000\n".encode()})
            output("dpkg-source", "--build", tree, cwd=self._pool(suite))

    def add_headers(self, suite: str, version: str) -> None:
        headers, common = f"linux-headers-{version}-amd64", f"linux-headers-{version}-common"
        kbuild = f"linux-kbuild-{version}"
        self.add_package(suite, headers, version, f"{common}, {kbuild}, gcc-99", {
            f"usr/src/{headers}/Makefile": f"include /usr/src/{common}/Makefile\n".encode()})
        self.add_package(suite, common, version, files={f"usr/src/{common}/Makefile": b""})
        self.add_package(suite, kbuild, version, files={f"usr/lib/{kbuild}/Makefile": b""})
        self.add_package(suite, "gcc-99")

    def add_kernel(self, suite: str, version: str) -> None:
        """Makes it the suite's current kernel, whose release is VERSION-amd64."""
        release = f"{version}-amd64"
        self.add_headers(suite, version)
        self.add_package(suite, f"linux-image-{release}", version, files={
            f"boot/vmlinuz-{release}": boot_image(release.encode()),
            f"boot/config-{release}": b"",
            **{f"lib/modules/{release}/{name}": b"" for name in (
                "kernel/fs/mock.ko", "kernel/lib/README", "modules.order", "modules.builtin")}})
        for part in "image", "headers":
            self.add_package(suite, f"linux-{part}-amd64", version, f"linux-{part}-{release}")

    def publish(self) -> None:
        for pool in (self.directory / "pool").iterdir():
            path = pool.relative_to(self.directory)
            lists = {"main/binary-amd64/Packages":
                     output("dpkg-scanpackages", path, cwd=self.directory),
                     "main/source/Sources": output("dpkg-scansources", path, cwd=self.directory)}
            release = [f"Origin: {self.label}", f"Label: {self.label}", f"Suite: {pool.name}",
                       f"Codename: {pool.name}", "Date: Thu, 01 Jan 2026 00:00:00 UTC",
                       "Architectures: amd64", "Components: main",
                       *["NotAutomatic: yes"] * pool.name.endswith("-backports"), "SHA256:",
                       *[f" {hashlib.sha256(text).hexdigest()} {len(text)} {name}"
                         for name, text in lists.items()], ""]
            signed = output("sqop", "inline-sign", "--as", "clearsigned", self._key,
                            stdin="\n".join(release).encode())
            write_files(self.directory / "dists" / pool.name, {**lists, "InRelease": signed})
