# SPDX-License-Identifier: GPL-2.0
"""record, report --at, run, diff and export, on loads whose breakdown is known."""

import base64
import json
import re
import signal
import subprocess

import pytest
from pytest import approx

from machine.harness import SCRATCH, format_rates
from recordings.loads import load_in, rates
from recordings.monitoring import program, samples, scrape
from recordings.tool import as_json, by_scope, level_1

# Of tma_frontend_bound, tma_bad_speculation, tma_backend_bound and tma_retiring, in percent.
BACK, FRONT = [10, 5, 75, 10], [55, 5, 10, 30]
DIRECTORY = f"{SCRATCH}/history"


def near(shares):
    return approx(shares, abs=1)


def await_report(guest, words, condition):
    for _ in range(200):
        done = guest.run(f"sleep 1; tmactl report {words} --format json")
        if done.status == 0 and condition(report := json.loads(done.stdout)):
            return report
    pytest.fail(f"it never came to pass: {done}")


def await_seconds(guest, path, seconds):
    return await_report(guest, path, lambda report: report["seconds"] >= seconds)


def now(guest):
    return int(guest.check("date +%s"))


@pytest.mark.sanitised
def test_the_module_and_the_files_agree_on_a_time_and_a_pause_is_a_gap(guest, tmp_path):
    guest.load(rates(BACK), [1])
    guest.check("tmactl start && sleep 3 && tmactl pause && sleep 3 && tmactl resume && sleep 2")
    window = f"--at @{now(guest)} --last 10m --per cpu"
    live = guest.json(f"tmactl report {window} --format json")
    guest.check(f"tmactl record --dir {DIRECTORY} --for 1s")
    assert "running" in guest.check("tmactl status")

    copy = tmp_path / "copy.tma"
    copy.write_bytes(base64.b64decode(guest.check(f"cat {DIRECTORY}/*.tma | base64")))
    kept = as_json("report", copy, *window.split())
    assert level_1(by_scope(kept)["cpu1"]) == near(BACK)
    assert level_1(by_scope(kept)["cpu1"]) == approx(level_1(by_scope(live)["cpu1"]), abs=0.01)
    for report in live, kept:
        before_start, pause = report["window"]["gaps"][:2]
        assert pause["seconds"] >= 1 and before_start["to"] < pause["from"]
    assert subprocess.run(["zstd", "-qt", copy]).returncode == 0


def test_an_idle_machine_leaves_no_gap_and_the_collection_ends_with_the_recorder(guest):
    guest.check(f"tmactl record -o {SCRATCH}/a.tma --for 4s --interval 2s --cpus 1")
    window = guest.json(f"tmactl report {SCRATCH}/a.tma --format json")["window"]
    assert (window["seconds"], window["gaps"]) == (4, [])
    assert "stopped" in guest.check("tmactl status")
    again = guest.run(f"tmactl record -o {SCRATCH}/a.tma")
    assert again.status == 1 and "File exists" in again.stderr


def test_this_hosts_past_comes_from_the_default_directory_once_the_module_is_gone(guest):
    guest.check("mount -t tmpfs none /var/lib")
    try:
        with guest.load(rates(FRONT), [1]):
            guest.check("tmactl record --for 2s && rmmod tma")
        for words in f"--at @{now(guest)} --last 10m", "--last 10m":
            report = guest.json(f"tmactl report {words} --format json")
            assert level_1(report["rows"][0]) == near(FRONT) and report["window"]["gaps"]
    finally:
        guest.check("umount -l /var/lib")


def test_a_power_cut_or_a_kill_loses_no_complete_second(guest):
    guest.check(f"cd {SCRATCH} && mkdir live cut && truncate -s 8M disk && mkfs.ext4 -q disk && "
                "modprobe loop && modprobe ext4 && mount -o loop,commit=3600 disk live")
    guest.load(rates(BACK), [1])
    recorder = guest.start(f"exec tmactl record --dir {SCRATCH}/live/history")
    await_seconds(guest, f"{SCRATCH}/live/history", 3)
    recorder.stop(signal.SIGKILL)
    # What has reached the device, and not what the page cache has.
    guest.check(f"cd {SCRATCH} && cp disk copy && mount -o loop copy cut")
    killed, cut = (guest.json(f"tmactl report {SCRATCH}/{place}/history --format json")
                   for place in ("live", "cut"))
    guest.check(f"umount {SCRATCH}/live {SCRATCH}/cut")
    assert level_1(cut["rows"][0]) == near(BACK)
    # Of the three seconds that were seen, the last may have been written and not yet synced.
    assert cut["window"]["from"] == killed["window"]["from"] and cut["window"]["seconds"] >= 2


def test_after_a_full_disk_the_next_recorder_leaves_no_gap(guest):
    guest.check(f"mkdir {DIRECTORY} && mount -t tmpfs -o size=4k none {DIRECTORY}")
    try:
        guest.load(rates(BACK), [1])
        full = guest.run(f"tmactl record --dir {DIRECTORY}")
        assert full.status == 1 and "No space left" in full.stderr and "intact" in full.stderr
        first = guest.json(f"tmactl report {DIRECTORY} --format json")
        guest.check(f"mount -o remount,size=1m {DIRECTORY} && "
                    f"tmactl record --dir {DIRECTORY} --for 1s")
        both = guest.json(f"tmactl report {DIRECTORY} --format json")
    finally:
        guest.check(f"umount -l {DIRECTORY}")
    assert level_1(first["rows"][0]) == near(BACK)
    assert both["window"]["from"] == first["window"]["from"] and both["window"]["gaps"] == []
    assert both["window"]["seconds"] > first["window"]["seconds"]
    assert not re.search("damaged|twice", " ".join(both["notes"]))


@pytest.mark.tolerance
def test_cgroups_are_reported_from_the_module_and_get_a_history(guest):
    load_in(guest, "db", BACK)
    recorder = guest.start(f"exec tmactl record --dir {DIRECTORY} --by cgroup --cpus 1")
    early = await_seconds(guest, f"{DIRECTORY} --per cgroup", 2)["window"]["to"]
    web = load_in(guest, "web", FRONT)
    await_report(guest, f"{DIRECTORY} --cgroup /web --last 3s",
                 lambda report: report["rows"][1]["metrics"]["tma_retiring"]["value"])
    web.stop()
    for words in "", DIRECTORY:
        rows = by_scope(guest.json(f"tmactl report {words} --per cgroup --format json"))
        assert (level_1(rows["/db"]), level_1(rows["/web"])) == (near(BACK), near(FRONT))
        one = guest.json(f"tmactl report {words} --cgroup /sys/fs/cgroup/web --format json")
        assert [row["scope"] for row in one["rows"]] == ["all", "/web"]
        assert level_1(one["rows"][0]) == near(FRONT)
    assert recorder.stop(signal.SIGTERM).status == 0
    then = guest.json(f"tmactl report {DIRECTORY} --at {early} --last 1h --per cgroup "
                      "--format json")
    assert "/db" in by_scope(then) and "/web" not in by_scope(then)
    assert "not split by process" in guest.run(f"tmactl report {DIRECTORY} -p 1").stderr


@pytest.mark.tolerance
def test_one_process_is_selected_or_measured(guest):
    load_in(guest, "db", BACK)
    pid = load_in(guest, "web", FRONT).pid
    measured = guest.json(f"tmactl report -p {pid} --for 2s --format json")
    assert level_1(measured["rows"][0]) == near(FRONT)
    guest.check("tmactl start --by process")
    # A host stall within a switch gives one load some of the other's counts; time dilutes that.
    report = await_report(guest, f"-p {pid}", lambda report: report["seconds"] > 4)
    assert [row["scope"] for row in report["rows"]] == ["all", f"pmu-load/{pid}"]
    assert level_1(report["rows"][1]) == near(FRONT)
    refusal = guest.run("tmactl report --per process --last 1s")
    assert refusal.status == 1 and "no history" in refusal.stderr


@pytest.mark.sanitised
def test_without_the_module_record_and_export_go_through_perf(guest):
    guest.load(rates(FRONT), [1])
    guest.check("rmmod tma")
    done = guest.run(f"tmactl record -o {SCRATCH}/a.tma --for 2s --level 1")
    assert done.status == 0 and done.stderr.count("through perf") == 1
    report = guest.json(f"tmactl report {SCRATCH}/a.tma --format json")
    assert level_1(report["rows"][0]) == near(FRONT) and report["window"]["gaps"] == []
    exported = samples(guest.check(f"tmactl export --state {SCRATCH} --for 2s --level 1"))
    assert exported[node("tma_node_ratio", "tma_frontend_bound")] == approx(0.55, abs=0.01)
    assert exported["tma_window_seconds"] == approx(2, abs=0.5)


def test_a_trigger_that_cannot_fire_is_refused_and_one_that_does_not_hold_is_silent(guest):
    record = f"tmactl record --dir {DIRECTORY} --for 2s --level 1 --trigger"
    guest.load(rates(BACK), [1])
    mistyped = guest.run(f"{record} 'tma_contested_acesses>30'")
    assert mistyped.status == 2 and "tma_contested_accesses" in mistyped.stderr
    unmeasured = guest.run(f"{record} 'tma_port_0>30'")
    assert unmeasured.status == 1 and "--focus tma_port_0" in unmeasured.stderr
    calm = guest.run(f"{record} 'tma_backend_bound>80'")
    assert calm.status == 0 and "fired" not in calm.stderr


@pytest.mark.tolerance
def test_a_trigger_saves_what_why_finds_while_the_storm_is_on(guest):
    # Memory bound, on stalls beyond L2 and loads of lines that another core modified.
    storm = {0x8700: 3.6, 0x3000347: 0.55, 0x5000547: 0.5, 0x8d1: 0.01, 0x4d2: 0.004,
             (0x12a, 0x10003c0001): 0.004}
    guest.load({**rates(BACK), **storm}, [1])
    recorder = guest.start(["tmactl", "record", "--dir", DIRECTORY, "--trigger",
                            "tma_contested_accesses>30 for 2s"])
    recorder.wait_for("saved")
    report = await_report(guest, DIRECTORY, lambda report: "fired" in " ".join(report["notes"]))
    assert recorder.stop(signal.SIGTERM).status == 0 and recorder.stderr.count("fired") == 1

    stem = re.search(r"fired at .* UTC: see (\S+)\.txt", " ".join(report["notes"]))[1]
    assert guest.check(f"cat {DIRECTORY}/{stem}.txt").startswith(
        "'tma_contested_accesses>30 for 2s' fired at 2")
    why = guest.json(f"cat {DIRECTORY}/{stem}.json")
    assert level_1(why["rows"][0]) == near(BACK) and "lines" in why
    assert guest.check(f"stat -c %a {DIRECTORY}/{stem}.*") == "600\n600\n"


@pytest.mark.tolerance
def test_run_counts_the_command_and_its_children_alone_and_diff_compares_two(guest):
    guest.load(rates([0, 100, 0, 0]), [1])
    for name, shares in ("back", BACK), ("front", FRONT):
        file = guest.write(name, format_rates(rates(shares)))
        done = guest.run(f"taskset -c 1 tmactl run -r 2 --level 1 -o {file}.tma --format json -- "
                         f"sh -c 'pmu-load {file} 0.4; echo out'")
        assert (done.status, done.stdout) == (0, "out\nout\n")
        told = json.loads(done.stderr)
        assert level_1(told["rows"][0]) == near(shares) and len(told["runs"]) == 2
        assert all(run["seconds"] >= 0.4 for run in told["runs"])
    done = guest.run(f"tmactl diff {SCRATCH}/back.tma {SCRATCH}/front.tma --format json "
                     "--fail-on 'tma_frontend_bound>+5'")
    change = json.loads(done.stdout)["rows"][0]["metrics"]["tma_frontend_bound"]
    assert (done.status, change["change"]) == (1, approx(45, abs=2))


def test_run_passes_on_input_status_and_signals(guest):
    done = guest.run("tmactl run --level 1 -r 3 sh -c 'cat; exit 7'", stdin="in")
    assert (done.status, done.stdout) == (7, "in") and "after run 1 of 3" in done.stderr

    job = guest.start(["tmactl", "run", "--level", "1", "-r", "2", "--", "sh", "-c",
                       "trap 'echo caught; exit 0' TERM; echo ready; while sleep 0.1; do :; done"])
    job.wait_for("ready")
    guest.check(f"kill -TERM {job.pid}")
    assert (job.wait().status, job.stdout) == (0, "ready\ncaught\n")
    assert guest.check("tmactl run --level 1 sh -c 'kill -USR1 $$'; echo $?") == "138\n"


def test_run_keeps_the_old_file_and_runs_nothing_if_it_cannot_go_on(guest):
    old = guest.write("old.tma", "precious")
    assert guest.run(f"tmactl run --level 1 -o {old} -- no-such-program").status == 127
    done = guest.run(f"tmactl run -o {SCRATCH}/no/such.tma -- echo ran")
    assert (done.status, done.stdout) == (1, "") and "cannot write" in done.stderr
    assert guest.check(f"cat {SCRATCH}/*") == "precious"


@pytest.mark.machine(cpu=["vm", "spr"])
def test_run_gives_amounts_to_a_user_without_counters_and_diff_compares_them_with_roots(guest):
    # At 3, Debian's kernels refuse perf_event_open() to everyone without privilege.
    guest.check("echo 3 >/proc/sys/kernel/perf_event_paranoid; "
                f"cp $(command -v tmactl) {SCRATCH}; chmod 777 {SCRATCH}")
    has_pmu = guest.spec.cpu != "vm"
    as_user = f"cd {SCRATCH}; setpriv --reuid 65534 --regid 65534 --clear-groups ./tmactl run"
    done = guest.run(f"{as_user} -r 2 -o user.tma --format json -- sh -c 'sleep 0.01; true'")
    told = json.loads(done.stderr)
    assert ("no permission" if has_pmu else "no PMU") in told["no_counters"]["reason"]
    assert (done.status, len(told["runs"]), told["rows"][0]["cycles"]) == (0, 2, None)
    for option in "--focus tma_retiring", "--collector module":
        refused = guest.run(f"{as_user} {option} -- echo ran")
        assert (refused.status, refused.stdout) == (1, ""), refused

    guest.check(f"tmactl run -o {SCRATCH}/root.tma -- sh -c 'sleep 0.01; true'")
    amounts = guest.json(f"tmactl diff {SCRATCH}/root.tma {SCRATCH}/user.tma "
                         "--format json")["amounts"]
    assert (bool(amounts["cycles"]["before"]), amounts["cycles"]["after"]) == (has_pmu, None)
    for side in "before", "after":
        assert amounts["faults"][side] > 0 and amounts["voluntary_switches"][side] >= 2


def node(metric, name, scope='socket="0"'):
    return f'{metric}{{{scope},node="{name}",level="1",unit="slots"}}'


def test_exports_counters_only_grow_and_their_rates_are_the_loads_shares(guest):
    export = f"sleep 2 && tmactl export --state {SCRATCH}/state"
    with guest.load(rates(BACK), [1]):
        first = samples(guest.check(f"tmactl start && {export}"))
    guest.check(export)
    with guest.load(rates(FRONT), [1]):
        second, third = samples(guest.check(export)), samples(guest.check(export))
        stopped = samples(guest.check(f"tmactl stop && {export} >/dev/null && {export}"))
        restarted = samples(guest.check(f"tmactl start --level 1 && {export}"))

    def growth(metric):
        series = node(metric, "tma_frontend_bound")
        return third[series] - second[series]

    assert first[node("tma_node_ratio", "tma_backend_bound")] == approx(0.75, abs=0.01)
    assert third[node("tma_node_ratio", "tma_backend_bound")] == approx(0.10, abs=0.01)
    assert growth("tma_node_cycles_total") / growth("tma_node_measured_cycles_total") == approx(
        0.55, abs=0.01)
    exports = [first, second, third, stopped, restarted]
    for earlier, later in zip(exports, exports[1:]):
        assert all(later[series] >= value for series, value in earlier.items()
                   if "_total{" in series)
    assert restarted['tma_cycles_total{socket="0"}'] > stopped['tma_cycles_total{socket="0"}']
    assert not any("tma_port_0" in series for series in third)
    assert stopped["tma_window_seconds"] == 0
    assert not any(series.startswith("tma_node_ratio") for series in stopped)


@pytest.mark.sanitised
def test_promtool_and_node_exporter_take_the_export_whatever_a_cgroup_is_called(guest, tmp_path):
    load_in(guest, 'a"b\\c} 1\x1b', BACK)
    guest.check(f"mkdir {SCRATCH}/textfile && tmactl start --by cgroup && sleep 2")
    for per in "socket", "cgroup":
        guest.check(f"tmactl export --per {per} --state {SCRATCH} -o {SCRATCH}/textfile")
        assert guest.check(f"ls -A {SCRATCH}/textfile") == "tma.prom\n"
        text = guest.check(f"cat {SCRATCH}/textfile/tma.prom")
        check = subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True,
                               capture_output=True)
        assert check.returncode == 0, check.stderr

    (tmp_path / "tma.prom").write_text(text)
    scraped = scrape(tmp_path)
    assert "node_textfile_scrape_error 0" in scraped and len(samples(scraped)) == len(samples(text))
    series = (r'tma_node_ratio{cgroup="/a\"b\\c} 1\\x1b",level="1",node="tma_backend_bound",'
              'unit="slots"}')
    assert samples(scraped)[series] == approx(0.75, abs=0.01)
