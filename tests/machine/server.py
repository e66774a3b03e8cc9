# SPDX-License-Identifier: GPL-2.0
"""One running machine: its QEMU process, and what its kernel says on the console."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from .image import SYSTEM_PATH, Image
from .link import Link, MachineStopped
from .spec import Spec

BOOT_TIMEOUT = 600
INHERITED = ("TERM", "LANG", "NO_COLOR", "COLUMNS", "LINES")

TROUBLE = re.compile(
    r"^\[[ \d.]+\] .*(WARNING: (CPU|possible|suspicious|inconsistent|bad|held|lock)|BUG: |Oops"
    r"|Kernel panic|UBSAN: |Call Trace:|unchecked MSR access|NMI received for unknown reason"
    r"|detected stalls|self-detected stall|blocked for more than|irq loop stuck"
    # Whatever names our module, but for the two lines that any unsigned module's loading gets.
    r"|(?<![\w./-])tma(?![\w./-])(?!: loading out-of-tree|: module verification failed))",
    re.MULTILINE)


class Server:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._scratch = tempfile.TemporaryDirectory(prefix="tmactl-machine-", dir="/tmp")
        self._directory = Path(self._scratch.name)
        self._console = self._directory / "console"
        self._checked = 0
        self._qemu: subprocess.Popen[bytes] | None = None
        try:
            self._boot()
        except BaseException:
            self.stop()
            raise

    def _boot(self) -> None:
        # Tests also run commands as users without privilege.
        self._directory.chmod(0o755)
        image = Image(self.spec, self._directory)
        self.environment = {"PATH": f"{image.bin}:{SYSTEM_PATH}", "HOME": "/root", "USER": "root",
                            **{name: os.environ[name] for name in INHERITED if name in os.environ}}
        self._start(image)
        # Before our module is loaded, a crash is the emulator's or the stock kernel's.
        if not self.link.ready and "tma: loading" not in self.console():
            print(f"machine: booting again after this:\n{self.last_words()}", file=sys.stderr)
            self._kill()
            self._start(image)
        if not self.link.ready:
            raise MachineStopped(f"the machine did not boot:\n{self.last_words()}")

    def _start(self, image: Image) -> None:
        self._console.write_text("")
        self._checked = 0
        ours, theirs = socket.socketpair()
        our_turns, their_turns = socket.socketpair()
        self.link = Link(ours, our_turns, self.spec.takes_turns())
        with theirs, their_turns, open(self._directory / "qemu.log", "w") as log:
            self._qemu = subprocess.Popen(
                self._command(image, theirs.fileno()),
                pass_fds=[theirs.fileno(), their_turns.fileno()],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                env={"PATH": SYSTEM_PATH, "MACHINE_MODEL": str(image.programs / "model.so"),
                     "MACHINE_TURNS": str(their_turns.fileno()) if self.spec.takes_turns() else "",
                     **self.spec.model_environment()})
        with contextlib.suppress(MachineStopped):
            self.link.wait(lambda: self.link.ready, BOOT_TIMEOUT)

    def _command(self, image: Image, agent: int) -> list[str]:
        return [
            # The guest opens far more files than the usual soft limit allows.
            "sh", "-c", 'ulimit -Sn "$(ulimit -Hn)"; exec "$@"', "sh",
            "setpriv", "--pdeathsig", "KILL", str(image.qemu / "qemu-system-x86_64"),
            "-L", str(image.qemu / "firmware"), "-nodefaults", "-no-reboot",
            "-display", "none", "-machine", "pc,smm=off",
            "-kernel", str(image.boot), "-initrd", str(image.initramfs),
            "-serial", f"file:{self._console}",
            "-fsdev", "local,id=host,path=/,security_model=none,readonly=on,multidevs=remap",
            "-device", "virtio-9p-pci,fsdev=host,mount_tag=host,ioeventfd=off",
            "-chardev", f"socket,id=agent,fd={agent}",
            "-device", "virtio-serial-pci,max_ports=2,ioeventfd=off",
            "-device", "virtserialport,chardev=agent,nr=1",
            *self.spec.qemu_arguments(),
        ]

    def console(self) -> str:
        """The kernel's messages of warning level and worse."""
        return self._console.read_text(errors="replace")

    def new_trouble(self) -> str:
        """The console from the first warning or crash that no earlier call returned, or ''."""
        text = self.console()
        found = TROUBLE.search(text, self._checked)
        self._checked = len(text) if found else text.rfind("\n") + 1
        return text[found.start():] if found else ""

    def last_words(self) -> str:
        """Why the machine stopped, as far as anyone said."""
        kernel = self.new_trouble() or "".join(self.console().splitlines(keepends=True)[-30:])
        return kernel + (self._directory / "qemu.log").read_text(errors="replace")

    def stop(self) -> None:
        self._kill()
        self._scratch.cleanup()

    def _kill(self) -> None:
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self.link.close()
