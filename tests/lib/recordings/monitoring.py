# SPDX-License-Identifier: GPL-2.0
"""Debian's node_exporter and Prometheus, each started for one test on the loopback address."""

import contextlib
import functools
import json
import re
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from paths import ROOT


@functools.cache
def program(name: str) -> str:
    folder = subprocess.check_output([ROOT / "tests/lib/recordings/prometheus"], text=True)
    return f"{folder.strip()}/{name}"


def samples(text: str) -> dict[str, float]:
    """Our series in an export or a scrape, each as it is written there."""
    lines = [line.rsplit(" ", 1) for line in text.splitlines() if line.startswith("tma_")]
    return {series: float(value) for series, value in lines}


def get(url: str) -> str:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=120) as reply:
        text: str = reply.read().decode()
        return text


@contextlib.contextmanager
def serve(name: str, *options: str) -> Iterator[str]:
    """Yields the address of the server, which picks a free port."""
    with subprocess.Popen([program(name), "--web.listen-address=127.0.0.1:0", *options],
                          stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            found = (re.search(r"address=(127\.0\.0\.1:[1-9]\d*)", line) for line in server.stderr)
            yield "http://" + next(filter(None, found))[1]
        finally:
            server.kill()


def scrape(folder: Path) -> str:
    with serve("prometheus-node-exporter", "--collector.disable-defaults", "--collector.textfile",
               f"--collector.textfile.directory={folder}") as address:
        return get(f"{address}/metrics")


@contextlib.contextmanager
def prometheus(folder: Path, scrapes: Mapping[tuple[str, float], str]) -> Iterator[str]:
    """A server that has the scrapes, which are given by instance and time."""
    lines = []
    for (instance, when), text in scrapes.items():
        for name, labels, value in re.findall(r"^((?:tma|node)_\w+)(?:\{(.*)\})? (\S+)$", text,
                                              re.MULTILINE):
            labels = ",".join(filter(None, [f'instance="{instance}"', labels]))
            lines.append(f"{name}{{{labels}}} {value} {when:.3f}\n")
    (folder / "scrapes").write_text("".join(lines) + "# EOF\n")
    subprocess.run([program("promtool"), "tsdb", "create-blocks-from", "openmetrics", "--quiet",
                    folder / "scrapes", folder / "data"], check=True)
    with serve("prometheus", "--config.file=/dev/null",
               f"--storage.tsdb.path={folder}/data") as address:
        while True:
            with contextlib.suppress(urllib.error.HTTPError):
                get(f"{address}/-/ready")
                break
            time.sleep(0.05)
        yield address


def query(address: str, expression: str, when: float) -> list[tuple[Any, float]]:
    """The labels and the value of each series."""
    words = urllib.parse.urlencode({"query": expression, "time": when})
    reply = json.loads(get(f"{address}/api/v1/query?{words}"))
    return [(series["metric"], float(series["value"][1])) for series in reply["data"]["result"]]
