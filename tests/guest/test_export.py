# SPDX-License-Identifier: GPL-2.0
"""What the exporter remembers from one run to the next, and what it forgets."""

import base64
import json
import zlib

import pytest
from pytest import approx

from machine.harness import SCRATCH
from recordings import format as tma
from recordings.loads import load_in, rates
from recordings.monitoring import samples

BACK = [10, 5, 75, 10]
STATE = f"{SCRATCH}/state"
START = "tmactl start --by cgroup --level 1"
HIDE_CGROUPS = "unshare --mount sh -c 'mount -t tmpfs none /sys/fs/cgroup && exec \"$@\"' -"


def export(guest, words="--per cgroup", age="2 seconds", within=""):
    """An export, as if the one before were so long ago."""
    return samples(guest.check(f"touch -c -d '{age} ago' {STATE}/*.json; "
                               f"{within} tmactl export --state {STATE} {words}"))


def cycles(exported, cgroup):
    return exported.get(f'tma_cycles_total{{cgroup="/{cgroup}"}}')


def run_briefly(guest, *cgroups):
    jobs = [load_in(guest, cgroup, BACK) for cgroup in cgroups]
    guest.check("sleep 0.5")
    for job in jobs:
        job.stop()


@pytest.mark.sanitised
def test_a_quiet_cgroup_keeps_its_counters_and_an_ended_one_goes(guest):
    guest.check(START)
    run_briefly(guest, "quiet", 'en"ded', "later")
    guest.check("rmdir /sys/fs/cgroup/en*ded")
    first, second = export(guest), export(guest)
    assert cycles(first, r'en\"ded') > 0 and not any("ded" in series for series in second)

    guest.check(f"tmactl stop && {START} && rmdir /sys/fs/cgroup/later")
    restarted = export(guest, age="2 hours")
    assert cycles(restarted, "quiet") == cycles(second, "quiet") > 0
    assert cycles(second, "later") and cycles(restarted, "later") is None
    run_briefly(guest, "quiet")
    assert cycles(export(guest), "quiet") > cycles(restarted, "quiet")


def test_where_the_host_cannot_be_asked_series_go_on_the_modules_word_or_after_an_hour(guest):
    guest.check(START)
    run_briefly(guest, "quiet", "ended")
    guest.check("rmdir /sys/fs/cgroup/ended")
    assert cycles(export(guest, within=HIDE_CGROUPS), "ended")
    assert cycles(export(guest, within=HIDE_CGROUPS), "ended") is None
    guest.check(f"tmactl stop && {START}")
    assert cycles(export(guest, age="40 minutes", within=HIDE_CGROUPS), "quiet")
    assert cycles(export(guest, age="40 minutes", within=HIDE_CGROUPS), "quiet") is None


def test_an_ended_process_goes(guest):
    guest.check("tmactl start --by process --level 1")
    with guest.load(rates(BACK), [1]) as load:
        series = f'tma_cycles_total{{process="pmu-load/{load.jobs[0].pid}"}}'
        guest.check("sleep 0.5")
    assert export(guest, "--per process")[series] > 0
    assert series not in export(guest, "--per process")


def test_counters_go_on_from_the_first_releases_state_however_the_output_is_spelled(guest):
    guest.check(f"mkdir {STATE} {SCRATCH}/out && ln -s out {SCRATCH}/link && tmactl start")
    name = f"export-socket-{zlib.crc32(f'{SCRATCH}/out//tma.prom'.encode()):08x}.json"
    guest.write(f"{STATE}/{name}", json.dumps({'socket="0"': {"tma_cycles_total": {"": 1e15}}}))
    guest.load(rates(BACK), [1])
    before = 1e15
    for output in f"{SCRATCH}/out", "out", "out/", "./link/tma.prom":
        export(guest, f"-o {output}", within=f"cd {SCRATCH} &&")
        now = samples(guest.check(f"cat {SCRATCH}/out/tma.prom"))['tma_cycles_total{socket="0"}']
        assert now > before, output
        before = now
    assert len(guest.check(f"ls {STATE}").split()) == 2


@pytest.mark.machine(counted_time=True)
def test_the_window_is_the_time_that_cpus_were_measured_for(guest):
    """Of 30 s, 10 are paused. Then one of the two CPUs is offline for 10 s of 20."""
    guest.check("tmactl start --level 1 && sleep 10 && tmactl pause && sleep 10 && tmactl resume "
                "&& sleep 10")
    assert export(guest, "")["tma_window_seconds"] == approx(20, abs=1)
    guest.check("chcpu -d 1 && sleep 10 && chcpu -e 1 && sleep 10")
    second = export(guest, "")
    assert second["tma_window_seconds"] == approx(15, abs=1)
    assert second["tma_measured_seconds_total"] == approx(35, abs=2)


@pytest.mark.machine(counted_time=True)
def test_the_first_releases_totals_are_not_counted_again_after_a_lease(guest):
    """It took the time of leases for part of their length."""
    guest.load(rates(BACK), [1])
    guest.check("tmactl start --level 1 && sleep 10")
    first = export(guest, "")
    path = guest.check(f"ls {STATE}/*.totals").strip()
    about, sums, _ = tma.blocks(base64.b64decode(guest.check(f"base64 {path}")))
    longer = tma.section(tma.PART, tma.numbers(100 * tma.SECOND)) + sums.body[2 + sums.body[1]:]
    kept = tma.Recording(**json.loads(about.body)).interval(sums.start / 1e9, longer)
    guest.write(path, bytes(kept.data))
    guest.check("sleep 4")
    second = export(guest, "")
    total = 'tma_cycles_total{socket="0"}'
    assert second["tma_window_seconds"] == approx(5, abs=1)
    assert second[total] - first[total] == approx(5 * 2e9, abs=2e9)


def test_every_command_that_needs_the_module_names_the_network_namespace(guest):
    needing = ["start", "stop", "pause", "resume", "status", "report", "report --last 1s",
               "report --per cgroup", "export --per cgroup", "lines --collector module",
               f"record --by cgroup --dir {SCRATCH}/history"]
    content = ["doctor", "report --for 10ms --level 1", "run --level 1 true"]
    hide = "mount -t tmpfs none /sys/module && mount --bind /dev/null /proc/modules"
    for commands, hidden in (needing + content, hide), (["start", "doctor"], "true"):
        for command in commands:
            done = guest.run(f"unshare --net --mount sh -c '{hidden} && tmactl {command}'")
            assert "network namespace" in " ".join((done.stdout + done.stderr).split()), done
            assert (done.status == 0) == (command in content), done
    assert "namespace" not in guest.run("rmmod tma && tmactl status").stderr


def test_a_container_keeps_its_name_when_docker_has_forgotten_it(guest):
    own = "c" * 64
    cgroup, folder = f"system.slice/docker-{own}.scope", f"/var/lib/docker/containers/{own}"
    info = f'tma_cgroup_info{{cgroup="/{cgroup}",name="db",container_name="db"}}'
    guest.check(f"mkdir -p {folder} && {START}")
    guest.write(f"{folder}/config.v2.json", json.dumps({"ID": own, "Name": "/db"}))
    job = load_in(guest, cgroup, BACK)
    named = export(guest)
    guest.check(f"rm -r {folder}")
    job.stop()
    last, quiet = export(guest), export(guest)
    assert cycles(last, cgroup) > cycles(named, cgroup)
    for exported in named, last, quiet:
        assert [series for series in exported if "_info{" in series and own in series] == [info]
