# SPDX-License-Identifier: GPL-2.0
"""Containers by name, in cgroups and with files laid out as Kubernetes and Docker have them."""

import json

import pytest
from pytest import approx

from live.terminal import Terminal
from machine.harness import format_rates
from paths import BUILD
from recordings.loads import rates
from recordings.tool import as_json, level_1, unwrapped

WEB_ID, ETL_ID = "3f9a1c07be52d4e8" * 4, "77e0c2d4a6b0c9d1" * 4
UID = "d1b2c3a4-0e5f-4a6b-8c7d-9e0f1a2b3c4d"
POD = f"/kubepods.slice/kubepods-pod{UID.replace('-', '_')}.slice"
WEB, ETL = f"{POD}/cri-containerd-{WEB_ID}.scope", f"/system.slice/docker-{ETL_ID}.scope"
FILES = {f"/var/log/containers/web-0_shop_nginx-{WEB_ID}.log": "",
         f"/var/lib/docker/containers/{ETL_ID}/config.v2.json": json.dumps({"Name": "/etl"})}
STARVED, STREAMING = [5, 5, 80, 10], [20, 10, 20, 50]
MEMORY_BOUND, LINE_FROM_MEMORY = 0x8700, 0x412e

# A stall of the host in a context switch would give one load's counts to the other.
COUNTED = pytest.mark.machine(counted_time=True)
COHERENT = pytest.mark.machine(coherence=True, counted_time=True)


@pytest.fixture
def node(guest):
    guest.check(f"mkdir -p /sys/fs/cgroup{WEB} /sys/fs/cgroup{ETL}")
    for path, text in FILES.items():
        guest.check(f"mkdir -p $(dirname {path}); cat >{path}", stdin=text)
    yield guest
    guest.check(["rm", *FILES])


def start_in(guest, cgroup, command):
    return guest.start(f"echo $$ >/sys/fs/cgroup{cgroup}/cgroup.procs; exec {command}")


def load(guest, cgroup, events, cpu=1):
    file = guest.write(cgroup[-20:], format_rates(events))
    job = start_in(guest, cgroup, f"taskset -c {cpu} pmu-load --announce {file} 3600")
    job.wait_for("counting")
    return job


def share_a_cpu(guest):
    load(guest, WEB, rates(STARVED) | {LINE_FROM_MEMORY: 0.001})
    load(guest, ETL, rates(STREAMING) | {LINE_FROM_MEMORY: 0.02})


@COUNTED
@pytest.mark.sanitised
def test_names_and_traffic_reach_reports_and_recordings_and_top(node, tmp_path):
    share_a_cpu(node)
    node.check("tmactl start --by cgroup --cpus 1; tmactl record -o /run/test/r.tma --for 2s")
    file = tmp_path / "r.tma"
    file.write_bytes(bytes.fromhex(node.check("od -An -v -tx1 /run/test/r.tma")))
    # The host has none of the runtimes' files.
    for report in (node.json("tmactl report --per cgroup --format json"),
                   as_json("report", file, "--per", "cgroup")):
        rows = {row["name"]: row for row in report["rows"][1:]}
        for name, lines in ("shop/web-0/nginx", 0.001), ("etl", 0.02):
            bytes_a_second = 64 * lines * rows[name]["cycles"] / report["seconds"]
            assert rows[name]["info"]["memory_traffic"]["value"] == approx(bytes_a_second / 1e9,
                                                                           rel=0.1)
        assert sum(row["share"] for row in rows.values()) == approx(100, abs=0.01)
    top = Terminal(node.check, "/run/test/tmux", "tmactl top --cgroup web-0 --interval 300ms")
    assert "etl" not in top.shows(r"^  shop/web-0/nginx +\d+% +100%")


@COUNTED
def test_one_container_is_told_from_its_neighbour_by_either_collector(node):
    share_a_cpu(node)
    for collector, which in ("module", UID), ("perf", WEB_ID[:6]):
        why = node.json(f"tmactl why --cgroup {which} --for 1 --collector {collector}"
                        " --format json")
        assert level_1(why["rows"][0]) == approx(STARVED, abs=2)
        assert why["target"]["cgroup"] == (POD if which == UID else WEB)
        assert (why["system"]["running"], why["system"]["queued"]) == approx((0.5, 0.5), abs=0.1)
    report = node.json("tmactl report --for 500ms --cgroup etl --collector perf --format json")
    assert level_1(report["rows"][0]) == approx(STREAMING, abs=2)
    assert report["rows"][0]["cycles"] == approx(1e9 * report["seconds"], rel=0.1)


@COUNTED
def test_why_names_the_container_that_waits_and_the_one_that_loads_the_memory(node):
    load(node, ETL, rates(STREAMING) | {MEMORY_BOUND: 1.2, LINE_FROM_MEMORY: 0.02})
    core_bound = load(node, WEB, rates(STARVED), cpu=0)
    verdict = node.json("tmactl why --for 1 --format json")["verdict"]
    assert verdict["node"] == "tma_core_bound" and "traffic" not in verdict["summary"]
    core_bound.stop()
    load(node, WEB, rates(STARVED) | {MEMORY_BOUND: 4.8, LINE_FROM_MEMORY: 0.001}, cpu=0)
    verdict = node.json("tmactl why --for 2 --format json")["verdict"]
    assert verdict["leaders"]["cost"]["percent"] == approx(80, abs=5)
    assert "shop/web-0/nginx has most of it" in verdict["summary"]
    assert "comes from etl." in verdict["summary"]


@COUNTED
def test_samples_are_of_the_container_alone_and_name_it_without_the_module(node):
    # Mispredicted branches, and the event that locates them.
    load(node, ETL, rates([10, 60, 10, 20]) | {0x8500: 3.6, 0x8a4: 3.6})
    assert "% are in etl." in unwrapped(node.check("tmactl why --for 2 --collector perf"))
    start_in(node, WEB, "taskset -c 1 sha256sum /dev/zero")
    for which, ours in ("etl", "pmu-load"), ("nginx", "sha256sum"):
        stacks = node.check(f"tmactl profile cycles --for 200ms --format folded --cgroup {which}")
        weights = {"pmu-load": 0, "sha256sum": 0}
        for stack in stacks.splitlines():
            if stack.split(";")[0] in weights:
                weights[stack.split(";")[0]] += int(stack.split()[-1])
        # The kernel starts a cgroup's events while the task that leaves the CPU is still current.
        assert weights[ours] > 0.95 * sum(weights.values()), weights


@COHERENT
def test_lines_are_those_of_the_container_alone(node):
    start_in(node, WEB, f"{BUILD}/programs/sharing neighbours 3600")
    lines = "tmactl lines --top 1 --for 60ms --no-watchpoints --format json --cgroup"
    assert node.json(f"{lines} web-0")["lines"][0]["symbol"] == "neighbours"
    assert node.json(f"{lines} etl")["lines"] == []
