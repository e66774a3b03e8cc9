# SPDX-License-Identifier: GPL-2.0
"""Boots an emulated server and runs a command in it, as root, on a copy of this host's files."""

import argparse
import contextlib
import os
import select
import shutil
import signal
import sys
import termios
import tty
from collections.abc import Iterator

from .image import BuildError
from .link import LARGEST_INPUT, Link, MachineStopped, Process
from .server import Server
from .spec import CPUS, KERNELS, LIES, Spec

MACHINE_FAILED = 125


def parse_arguments() -> tuple[Spec, list[str]]:
    parser = argparse.ArgumentParser(
        prog="tests/machine/run", description=__doc__, allow_abbrev=False,
        usage="%(prog)s [OPTION...] -- COMMAND [ARG...]", argument_default=argparse.SUPPRESS,
        epilog=f"The exit status is COMMAND's, or {MACHINE_FAILED} if the machine could not be "
               "built or its kernel warned or crashed.")
    add = parser.add_argument
    add("--cpu", choices=CPUS, help="default: spr")
    add("--smp", metavar="SPEC",
        help="such as 16,sockets=2,cores=4,threads=2, or on AMD 4,dies=2; default: 2")
    add("--kernel", help="5.10, 6.1 (default), 6.12, newest, 6.1-rt, 6.12-rt, or a directory")
    add("--coherence", action="store_true",
        help="give ordinary code slots, stalls and snoops, and AMD's CPUs their IBS")
    add("--virtual", action="store_true", help="the PMU as KVM gives it to a guest")
    add("--uncore", action="store_true",
        help="add the memory controllers' counters, on skx, clx, zen3 and zen4")
    add("--no-module", dest="module", action="store_false", help="leave out tma.ko")
    add("--append", metavar="ARGS", help="more kernel arguments")
    add("--memory", metavar="MIB", type=int, help="default: 2048")
    add("--disk-latency", metavar="MS", type=float, help="add /dev/vda, a disk this slow")
    add("--kaslr", action="store_true", help="randomise the kernel's address; boots more slowly")
    add("--counted-time", action="store_true",
        help="an instruction takes 1 ns, however busy the host is, and idle time is skipped")
    add("--counter-bits", metavar="N", type=int, help="narrower counters, which wrap sooner")
    add("--lie", choices=LIES, help="make the PMU miscount")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = vars(parser.parse_args())
    command = options.pop("command", [])
    if command[:1] == ["--"]:
        del command[0]
    if not command:
        parser.error("name a command to run, after --")
    kernel = options.get("kernel", Spec.kernel)
    if kernel not in KERNELS and not os.path.isdir(kernel):
        parser.error(f"no kernel '{kernel}': name one of {', '.join(KERNELS)}, or a directory")
    try:
        return Spec(**options), command
    except ValueError as error:
        parser.error(str(error))


def owns_terminal() -> bool:
    """False in the background, where reading the terminal would stop us."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


@contextlib.contextmanager
def raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def relay(link: Link, process: Process) -> int:
    reading = not os.isatty(0) or owns_terminal()
    if not reading:
        link.feed(process, b"")
    while process.status is None:
        link.let_run()
        sources = [link.connection.fileno(), *[0] * (reading and not process.feeding)]
        if 0 in select.select(sources, [], [])[0]:
            data = os.read(0, LARGEST_INPUT)
            reading = bool(data)
            link.feed(process, data)
            continue
        link.receive()
        for stream, pending in (sys.stdout, process.output), (sys.stderr, process.errors):
            stream.buffer.write(pending)
            stream.buffer.flush()
            pending.clear()
    return process.status


def run(server: Server, command: list[str]) -> int:
    interactive = owns_terminal() and os.isatty(1) and os.isatty(2)
    try:
        process = server.link.start(command, os.getcwd(), server.environment,
                                    shutil.get_terminal_size() if interactive else None)
        with raw_terminal() if interactive else contextlib.nullcontext():
            status = relay(server.link, process)
    except MachineStopped:
        raise MachineStopped(f"the machine stopped:\n{server.last_words()}") from None
    if trouble := server.new_trouble():
        raise MachineStopped(f"the guest's kernel warned:\n{trouble}")
    return status


def main() -> int:
    spec, command = parse_arguments()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        server = Server(spec)
        try:
            return run(server, command)
        finally:
            server.stop()
    except (BuildError, MachineStopped) as error:
        print(f"machine: {error}".rstrip(), file=sys.stderr)
        return MACHINE_FAILED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 128 + signal.SIGPIPE
