# SPDX-License-Identifier: GPL-2.0
"""A running machine as a test sees it: commands, background jobs, files and loads."""

import dataclasses
import itertools
import json
import shlex
import signal
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from .image import ROOT
from .link import LARGEST_INPUT, MachineStopped, Process
from .server import Server
from .spec import Spec

T = TypeVar("T")
Command = str | Sequence[str | Path]
Rates = str | Mapping[int, float] | Mapping[tuple[int, int], float]

# Only there to end a hang: a busy host makes anything slow.
TIMEOUT = 300.0
SCRATCH = "/run/test"


@dataclasses.dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str


class Job:
    """A command running in the guest, in a process group of its own."""

    def __init__(self, guest: "Guest", command: Command, process: Process) -> None:
        self._guest = guest
        self._command = command
        self._process = process

    @property
    def pid(self) -> int:
        """The shell's, for a command given as a string that does not start with exec."""
        self._await(lambda: self._process.pid, TIMEOUT, "start")
        return self._process.pid

    @property
    def stdout(self) -> str:
        return self._process.output.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._process.errors.decode(errors="replace")

    def running(self) -> bool:
        return not self._guest.server.link.wait(self._ended, 0)

    def send(self, data: str | bytes) -> None:
        data = data.encode() if isinstance(data, str) else data
        for start in range(0, len(data), LARGEST_INPUT):
            self._guest.server.link.feed(self._process, data[start:start + LARGEST_INPUT])
            self._await(lambda: self._ended() or not self._process.feeding, TIMEOUT, "read")

    def read_line(self) -> str:
        """Takes the next line out of its standard output; '' once it has ended."""
        output = self._process.output
        self._await(lambda: b"\n" in output or self._ended(), TIMEOUT, "print a line")
        line = output[:output.find(b"\n") + 1]
        del output[:len(line)]
        return line.decode(errors="replace")

    def close_input(self) -> None:
        self._guest.server.link.feed(self._process, b"")

    def wait_for(self, text: str, timeout: float = TIMEOUT) -> None:
        """Until it has printed the text, on either stream."""
        def printed() -> bool:
            return text in self.stdout or text in self.stderr

        self._await(lambda: printed() or self._ended(), timeout, f"print {text!r}")
        assert printed(), f"ended without printing {text!r}: {self}"

    def wait(self, timeout: float = TIMEOUT) -> Result:
        self._await(self._ended, timeout, "end")
        assert self._process.status is not None
        return Result(self._process.status, self.stdout, self.stderr)

    def kill(self, number: int) -> None:
        self._guest.server.link.signal(self._process, number)

    def stop(self, number: int = signal.SIGKILL) -> Result:
        self.kill(number)
        return self.wait()

    def __str__(self) -> str:
        return (f"{self._command}\nstatus: {self._process.status}\n"
                f"stdout:\n{self.stdout}\nstderr:\n{self.stderr}")

    def _ended(self) -> bool:
        return self._process.status is not None

    def _await(self, condition: Callable[[], object], timeout: float, what: str) -> None:
        if not self._guest.server.link.wait(condition, timeout):
            self._guest.discard()
            raise TimeoutError(f"did not {what} in {timeout:g} s: {self}")


@dataclasses.dataclass(frozen=True)
class Load:
    """pmu-load on some CPUs."""

    jobs: list[Job]

    def wait(self) -> None:
        for job in self.jobs:
            assert job.wait().status == 0, str(job)

    def stop(self) -> None:
        for job in self.jobs:
            job.kill(signal.SIGKILL)
        for job in self.jobs:
            job.wait()

    def __enter__(self) -> "Load":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.stop()


def format_rates(rates: Rates) -> str:
    """pmu-load's text, from {CONFIG: RATE} or {(CONFIG, CONFIG1): RATE}."""
    if isinstance(rates, str):
        return rates
    lines = []
    for event, rate in rates.items():
        config, config1 = event if isinstance(event, tuple) else (event, 0)
        lines.append(f"{config:#x} {config1:#x} {rate!r}\n")
    return "".join(lines)


class Guest:
    """Commands run as root in the checkout. A string goes to sh; a list is run as it is."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.server = Server(spec)
        self.reusable = True
        sockets, cores, threads = spec.topology()
        self.cpus = range(sockets * cores * threads)
        self._results: dict[object, Any] = {}
        self._files = itertools.count()

    def start(self, command: Command, env: Mapping[str, str] | None = None,
              cwd: str | Path = ROOT) -> Job:
        words = ["sh", "-c", command] if isinstance(command, str) else list(map(str, command))
        environment = {name: value for name, value in self.server.environment.items()
                       if name in ("PATH", "HOME", "USER")}
        return Job(self, command,
                   self.server.link.start(words, str(cwd), {**environment, **(env or {})}))

    def run(self, command: Command, stdin: str | bytes = "", timeout: float = TIMEOUT,
            env: Mapping[str, str] | None = None, cwd: str | Path = ROOT) -> Result:
        job = self.start(command, env, cwd)
        job.send(stdin)
        job.close_input()
        return job.wait(timeout)

    def check(self, command: Command, **options: Any) -> str:
        """The output of a command that must succeed."""
        result = self.run(command, **options)
        assert result.status == 0, (f"status {result.status} from: {command}\n"
                                    f"stdout:\n{result.stdout}\nstderr:\n{result.stderr}")
        return result.stdout

    def json(self, command: Command, **options: Any) -> Any:
        return json.loads(self.check(command, **options))

    def write(self, path: str | Path, content: str | bytes, executable: bool = False) -> str:
        """Returns the full path. A relative one is in a directory that each test gets empty."""
        full = str(Path(SCRATCH, path))
        then = f" && chmod +x {shlex.quote(full)}" if executable else ""
        self.check(f"cat >{shlex.quote(full)}{then}", stdin=content)
        return full

    def wait_until(self, condition: str, timeout: float = TIMEOUT) -> None:
        """Repeats a shell command until it succeeds."""
        self.check(f"until {{ {condition}\n}} >/dev/null 2>&1; do sleep 0.1; done", timeout=timeout)

    def idle(self, seconds: float) -> None:
        """Lets the machine run for so much of the host's time, as time.sleep() would not."""
        self.server.link.wait(lambda: False, seconds)

    def eventually(self, get: Callable[[], T], good: Callable[[T], object] = bool,
                   pause: float = 0.1) -> T:
        deadline = time.monotonic() + TIMEOUT
        while not good(value := get()):
            assert time.monotonic() < deadline, f"gave up waiting, at {value}"
            self.idle(pause)
        return value

    def load(self, rates: Rates, cpus: Iterable[int], seconds: float = 3600) -> Load:
        """Starts pmu-load on each CPU, and returns once all are counting."""
        file = self.write(f"load{next(self._files)}", format_rates(rates))
        jobs = [self.start(["taskset", "-c", str(cpu), "pmu-load", "--announce", file,
                            str(seconds)]) for cpu in cpus]
        for job in jobs:
            job.wait_for("counting\n")
        return Load(jobs)

    def stats(self) -> dict[str, list[int]]:
        stats: dict[str, list[int]] = self.json(["pmu-load", "--stats"])
        return stats

    def once(self, measure: Callable[["Guest"], T]) -> T:
        """measure(guest), remembered for this boot, so that several tests can check one run."""
        if measure not in self._results:
            self._results[measure] = measure(self)
        result: T = self._results[measure]
        return result

    def discard(self) -> None:
        """For a test that changes more than reset() undoes: the next one gets a new boot."""
        self.reusable = False

    def reset(self) -> None:
        self.check(["sh", Path(__file__).with_name("guest") / "reset", SCRATCH,
                    *["tma"] * self.spec.module])

    def trouble(self) -> str:
        """What the kernel warned of since the last call, or why the machine stopped."""
        try:
            self.server.link.wait(lambda: False, 0)
        except MachineStopped:
            return f"the machine stopped:\n{self.server.last_words()}"
        return self.server.new_trouble()
