# SPDX-License-Identifier: GPL-2.0
"""Each socket's memory bandwidth in reports, top, recordings and the export."""

import json
import signal

import pytest
from pytest import approx

from bandwidth import GB, SKYLAKE, ZEN3, ZEN4, traffic
from live.terminal import Terminal
from machine.perf import per_socket
from recordings.monitoring import samples
from recordings.tool import unwrapped

# GB/s, from CPU 1 of socket 0.
LOAD = traffic(0, read=6, write=2) | traffic(1, read=1)
READS, WRITES = [6, 1], [2, 0]
REPORT = "tmactl report --for 300ms"
PMUS = "/sys/bus/event_source/devices"
EXPORT = "touch -c -d '2 seconds ago' /run/test/*.json; tmactl export --state /run/test"


def sockets(guest, command=REPORT):
    return guest.json(f"{command} --format json").get("memory_bandwidth", [])


def gb(entries, flow):
    return [entry[flow] / GB for entry in entries]


def assert_is_the_load(entries, rel=0.005):
    assert gb(entries, "read") == approx(READS, rel=rel)
    assert gb(entries, "write") == approx(WRITES, rel=rel)


def with_pmus(script, command):
    """Runs the command after the script has changed a copy of the list of PMUs."""
    return (f"unshare --mount sh -ec 'mkdir -p /run/test/pmus; cd {PMUS}; for pmu in *; do "
            f"ln -sfn $(realpath $pmu) /run/test/pmus/$pmu; done; cd /run/test/pmus; {script}; "
            f"mount --bind . {PMUS}; exec \"$@\"' - {command}")


@SKYLAKE
@pytest.mark.sanitised
def test_a_report_has_the_loads_traffic_as_perf_has_it(guest):
    guest.load(LOAD, cpus=[1])
    ours = sockets(guest)
    assert_is_the_load(ours)
    assert [entry["coverage"] for entry in ours] == [1, 1]
    for flow in "read", "write":
        mib = per_socket(guest, [f"uncore_imc/cas_count_{flow}/"])
        assert gb(ours, flow) == approx([rate * 2**20 / GB for rate in mib], rel=0.01)
    text = unwrapped(guest.check(f"{REPORT} --collector perf"))
    assert "Memory socket 0: 6.00 GB/s read, 2.00 written; socket 1: 1.00 GB/s read" in text
    assert "\nsocket1,memory_bandwidth_write,0,0.0,,1.0,bytes_per_second,," in \
        guest.check(f"{REPORT} --format csv")


@SKYLAKE
def test_granite_rapids_two_events_for_each_direction_are_added(guest):
    """Its names, on Skylake's halves of the same counts."""
    guest.load(LOAD, cpus=[1])
    script = """for pmu in uncore_imc_*; do
        real=$(readlink $pmu); rm $pmu; mkdir -p $pmu/events
        cp -r $real/type $real/cpumask $real/format $pmu; umask=1
        for name in read_sch0 read_sch1 write_sch0 write_sch1; do
            echo event=4,umask=$umask >$pmu/events/cas_count_$name; umask=$((umask * 2))
        done
    done"""
    assert_is_the_load(sockets(guest, with_pmus(script, REPORT)))


@ZEN3
def test_zen_3_has_only_the_sum_scaled_from_half_of_the_time(guest):
    guest.load(LOAD, cpus=[1])
    entries = sockets(guest)
    assert gb(entries, "total") == approx([8, 1], rel=0.02)
    assert [entry["coverage"] for entry in entries] == approx([0.5, 0.5], abs=0.03)
    assert {entry["read"] for entry in entries} == {entry["write"] for entry in entries} == {None}
    exported = samples(guest.check("tmactl export --for 300ms"))
    rates = {series: rate for series, rate in exported.items() if "per_second{s" in series}
    assert rates == approx(
        {f'tma_memory_bytes_per_second{{socket="{socket}",direction="both"}}': total * GB
         for socket, total in enumerate([8, 1])}, rel=0.02)


@ZEN4
def test_zen_4_is_read_at_its_controllers_or_without_them_at_its_fabric(guest):
    guest.load(LOAD, cpus=[1])
    controllers, fabric = sockets(guest), sockets(guest, with_pmus("rm amd_umc_*", REPORT))
    assert_is_the_load(controllers)
    assert_is_the_load(fabric, rel=0.02)
    assert [controllers[0]["coverage"], fabric[0]["coverage"]] == approx([1, 16 / 48], abs=0.03)


@SKYLAKE
def test_what_is_not_of_whole_cpus_from_now_on_never_touches_the_controllers(guest):
    guest.check("tmactl start --by cgroup; sleep 1; pmu-load --reset")
    for command in ("report", "report --last 1s", "report --for 100ms -p 1",
                    "report --for 100ms --cgroup /"):
        assert sockets(guest, f"tmactl {command}") == []
    assert "memory_bandwidth" not in guest.check("tmactl run --format json -- true 2>&1")
    assert "TMACTL_NO_UNCORE is set" in guest.check(f"TMACTL_NO_UNCORE=1 {REPORT} --all")
    assert sum(guest.stats()["uncore_accesses"]) == 0


@SKYLAKE
def test_only_the_readers_cpu_and_one_of_each_measured_socket_do_the_reading(guest):
    guest.check("tmactl start --cpus 0-1")
    assert [entry["socket"] for entry in sockets(guest, f"{REPORT} --cpus 3")] == [1]
    for start, readers in ("--cpus 0-1", [1]), ("--cpus 0-3", [1, 2]):
        guest.check(f"tmactl start --replace {start}")
        guest.check("""taskset -c 1 tmactl report --every 200ms >/dev/null & sleep 0.7
            pmu-load --reset; sleep 1; pmu-load --stats >/run/test/stats; kill $!""")
        accesses = guest.json("cat /run/test/stats")["uncore_accesses"]
        assert [cpu for cpu in guest.cpus if accesses[cpu]] == readers
        # Both halves of two counters on six channels, five or six times.
        assert max(accesses) <= 2 * 2 * 6 * 6


@SKYLAKE
def test_a_colleague_shares_the_counters_or_takes_them_and_nothing_is_made_up(guest):
    def colleague(modifier):
        events = ",".join(f"uncore_imc/event=4,umask={umask}/{modifier}" for umask in (1, 2, 4, 8))
        job = guest.start(f"exec perf stat -a -e {events} -- sh -c 'echo counting; exec sleep 1h'")
        job.wait_for("counting")
        return job

    guest.load(LOAD, cpus=[1])
    sharing = colleague("")
    entries = sockets(guest)
    assert_is_the_load(entries, rel=0.02)
    assert all(0.2 < entry["coverage"] < 0.9 for entry in entries)
    sharing.stop()
    colleague("D")
    text = unwrapped(guest.check(f"{REPORT} --per socket"))
    assert "Bandwidth was not counted: another program had" in text and "GB/s read" not in text


@SKYLAKE
def test_counting_follows_the_pmus_cpu_and_a_socket_that_goes_and_comes_back(guest):
    def after(change):
        """The second of the reports that begin after it."""
        guest.check(change)
        guest.check("n=$(wc -l </run/test/out); until [ $(wc -l </run/test/out) -gt $((n + 12)) ]; "
                    "do sleep 0.1; done; cp /run/test/out /run/test/copy")
        lines = guest.check("cat /run/test/copy").splitlines()
        head = [line for line in lines[:-1] if line.startswith('{"schema"')][-1]
        return json.loads(head + "]}").get("memory_bandwidth", [])

    cpu = "/sys/devices/system/cpu/cpu"
    guest.load(LOAD, cpus=[1])
    guest.check("tmactl start; touch /run/test/out")
    guest.start("exec taskset -c 0 tmactl report --every 200ms --format json >/run/test/out")
    assert_is_the_load(after(f"sleep 0.5; echo 0 >{cpu}2/online"), rel=0.02)
    assert [entry["socket"] for entry in after(f"echo 0 >{cpu}3/online")] == [0]
    assert_is_the_load(after(f"echo 1 >{cpu}2/online"), rel=0.02)


@pytest.mark.machine(cpu="clx", uncore=True, smp="4,sockets=2", counted_time=True,
                     append="isolcpus=2")
def test_a_socket_whose_controllers_are_read_on_an_isolated_cpu_is_left_out_unless_named(guest):
    text = unwrapped(guest.check(REPORT))
    assert "socket 0:" in text and "socket 1:" not in text and "on an isolated CPU" in text
    assert guest.stats()["uncore_accesses"][2:] == [0, 0]
    assert len(sockets(guest, f"{REPORT} --cpus 0-3")) == 2


@SKYLAKE
@pytest.mark.parametrize("start, options", [("", ""), ("--by cgroup", ""),
                                            ("--by cgroup", "--per cgroup")])
def test_top_has_a_line_for_the_sockets(guest, start, options):
    guest.load(LOAD, cpus=[1])
    guest.check(f"tmactl start {start}")
    Terminal(guest.check, "/run/test/tmux", f"tmactl top {options}").shows(
        r"^memory GB/s socket 0: [56]\.\d\d read [12]\.\d\d write  socket 1: [01]\.\d\d read 0\.00")


@SKYLAKE
@pytest.mark.sanitised
def test_a_recording_has_traffic_only_for_the_seconds_in_which_it_was_read(guest):
    guest.load(LOAD, cpus=[1])
    guest.check("tmactl start; sleep 2")
    guest.check(f"""tmactl record --dir /run/test/history --for 8s & sleep 2.5
        kill -{signal.SIGSTOP} $!; sleep 3; kill -{signal.SIGCONT} $!; wait $!""")
    report = guest.json("tmactl report /run/test/history --format json")
    assert_is_the_load(report["memory_bandwidth"])
    # The module's history has the time before the recorder, and that in which it stood still.
    assert report["window"]["seconds"] >= 10 and not report["window"]["gaps"]
    assert 3 < report["memory_bandwidth"][0]["seconds"] < 6.5
    assert "of the time)" in unwrapped(guest.check("tmactl report /run/test/history"))


@SKYLAKE
def test_an_export_counts_for_a_moment_or_takes_all_that_the_recorder_has(guest):
    def export(before=""):
        found = samples(guest.check(f"{before}\n{EXPORT}"))
        seconds = found['tma_memory_measured_seconds_total{socket="0"}']
        for direction, rate in ("read", 6), ("write", 2):
            labels = f'{{socket="0",direction="{direction}"}}'
            assert found[f"tma_memory_bytes_per_second{labels}"] == approx(rate * GB, rel=0.01)
            assert found[f"tma_memory_bytes_total{labels}"] == approx(rate * GB * seconds, rel=0.02)
        return seconds

    guest.load(LOAD, cpus=[1])
    try:
        alone = export("tmactl start --level 1; sleep 1")
        recorded = export("tmactl record --for 2s; pmu-load --reset")
        assert sum(guest.stats()["uncore_accesses"]) == 0
        again = export()
    finally:
        guest.check("rm -rf /var/lib/tmactl")
    assert 0.1 <= alone < 1.1 and recorded - alone > 1.5
    assert 0.1 <= again - recorded < 0.6, "the recorded seconds are not exported twice"
