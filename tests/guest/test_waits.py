# SPDX-License-Identifier: GPL-2.0
"""tmactl waits on a program whose locks and holders are known from its source, without a PMU."""

import json
import re
import signal
from xml.etree import ElementTree

import pytest
from waiting import WAITING, chain, start, who

from machine.image import paths
from paths import ROOT

# On counted time, a busy host adds no waits of its own.
PLAIN = {"cpu": "vm", "module": False, "counted_time": True, "disk_latency": 5}
pytestmark = pytest.mark.machine(**PLAIN)
EACH_KERNEL = pytest.mark.machine(kernel=["5.10", "6.1", "6.12", "newest"], **PLAIN)
WITH_TRACEPOINTS = pytest.mark.machine(kernel=["6.1", "newest"], **PLAIN)

WAITS = "tmactl waits --format json"
NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
CGROUP = "/sys/fs/cgroup/pod"


def watch(guest, mode, options="", seconds=0.4):
    job = start(guest, mode)
    report = guest.json(f"{WAITS} --for {seconds} -p {job.pid} {options}")
    job.stop()
    assert report["tracing"]["by"] == "bpf", report["notes"]
    return report


def of_kind(report, kind):
    return [wait for wait in report["waits"] if wait["kind"] == kind]


def programs(guest):
    return guest.check("bpftool prog list")


@EACH_KERNEL
def test_a_holder_that_computes_is_named_and_not_the_waiters_that_hand_on(guest):
    report = watch(guest, "computing")
    wait = report["waits"][0]
    assert (wait["kind"], wait["name"], wait["threads"]) == ("futex", "cache_lock", 8)
    # The lock is held for 20 ms in every 21, by one thread of nine.
    assert wait["seconds"] == pytest.approx(8 * report["seconds"] * 20 / 21, rel=0.1)
    assert wait["share"] == pytest.approx(100 * 8 / 9 * 20 / 21, abs=8)
    assert 0.019 < wait["worst_seconds"] < 0.1
    assert who(wait["waiters"][0]) == ("worker", "lookup") and wait["waiters"][0]["share"] > 90
    holder = wait["holders"][0]
    assert (holder["process"], *who(holder)) == ("waiting", "flusher", "rebuild")
    assert holder["share"] > 80 and holder["running"] > 80 and holder["callers"][0] == "play"
    assert wait["chain_ends"] == "running"
    assert report["running_seconds"] == pytest.approx(report["seconds"], rel=0.15)


@pytest.mark.machine(smp="4", module=False, counted_time=True)
def test_a_waiter_that_spins_for_its_turn_is_not_taken_for_the_holder(guest):
    """The first in a priority-inheriting mutex's queue gets it without being woken."""
    holder = watch(guest, "inheriting", seconds=0.3)["waits"][0]["holders"][0]
    assert who(holder) == ("flusher", "rebuild") and holder["share"] > 80


def test_a_file_lock_has_its_file_and_its_holder(guest):
    wait = watch(guest, "flock")["waits"][0]
    assert (wait["kind"], wait["name"]) == ("other", "file lock on journal")
    assert who(wait["holders"][0]) == ("archiver", "archive") and wait["holders"][0]["share"] > 80


def test_pythons_threads_wait_for_the_gil(guest):
    job = guest.start(["/usr/bin/python3", "-IS", "-c", "import threading\n"
                       "def spin():\n  while True: pass\n"
                       "for _ in range(3): threading.Thread(target=spin).start()\n"
                       "print('running', flush=True); spin()"])
    job.wait_for("running")
    wait = guest.json(f"{WAITS} --for 0.4 -p {job.pid}")["waits"][0]
    assert wait["name"] == "Python's GIL" and wait["share"] == pytest.approx(75, abs=10)


def test_a_deadlock_leads_and_sleeps_by_choice_stand_back(guest):
    job = start(guest, "deadlock", f"{WAITING} computing & {WAITING} server & sleep 0.1; exec")
    text = guest.check(f"tmactl waits --for 0.5 -p {job.pid} --top 1")
    assert text.splitlines()[1].startswith("There is a deadlock.")
    assert not of_kind(guest.json(f"{WAITS} --for 0.3 -p {job.pid}"), "timer")


def test_a_holder_whose_time_is_spread_over_callees_goes_by_their_caller(guest):
    holder = watch(guest, "helpers", seconds=1)["waits"][0]["holders"][0]
    assert who(holder) == ("flusher", "compact") and holder["share"] > 80


def test_a_holder_that_sleeps_leads_to_its_timer(guest):
    report = watch(guest, "sleeping")
    assert chain(report["waits"][0]) == [("flusher", "doze", "timer", None)]
    assert report["waits"][0]["holders"][0]["running"] < 10
    assert who(of_kind(report, "timer")[0]["waiters"][0]) == ("flusher", "doze")


def test_short_holds_among_equals_do_not_fall_on_a_bystander(guest):
    wait = watch(guest, "brief")["waits"][0]
    assert [who(holder) for holder in wait["holders"]] == [("worker", "count_request")]


@pytest.mark.parametrize("mode, waiter, holder", [
    ("writer", "read_table", ("resizer", "resize_table")),
    ("reader", "write_table", ("scanner", "scan_table"))])
def test_an_rwlock_is_one_lock_with_its_writer_or_reader(guest, mode, waiter, holder):
    [wait] = of_kind(watch(guest, mode), "futex")
    assert (wait["name"], wait["waiters"][0]["function"]) == ("table_lock", waiter)
    assert who(wait["holders"][0]) == holder and wait["holders"][0]["share"] > 70


@EACH_KERNEL
def test_mmap_lock_has_its_name_and_its_holder(guest):
    """Only some of the waiters' stacks have their user part."""
    wait = watch(guest, "mmap", seconds=1)["waits"][0]
    assert (wait["kind"], wait["name"]) == ("rwsem", "mmap_lock")
    waiter, holder = wait["waiters"][0], wait["holders"][0]
    assert (waiter["thread"], waiter["user_function"]) == ("worker", "map_little"), wait["waiters"]
    assert "map" in waiter["function"] and "rwsem" not in waiter["function"]
    assert (holder["thread"], holder["user_function"]) == ("protector", "protect_much")
    assert holder["share"] > 40


@WITH_TRACEPOINTS
def test_an_inodes_lock_goes_by_its_file(guest):
    wait = watch(guest, "inode", seconds=0.2)["waits"][0]
    assert (wait["kind"], wait["name"]) == ("rwsem", "i_rwsem of journal")
    assert (wait["holders"][0]["thread"], wait["holders"][0]["user_function"]) == (
        "bulk", "write_much")


@pytest.mark.machine(kernel="5.10", **PLAIN)
def test_without_the_tracepoints_a_lock_goes_by_its_function_and_the_loss_is_stated(guest):
    report = watch(guest, "inode", seconds=0.2)
    assert (report["waits"][0]["kind"], report["waits"][0]["name"]) == (
        "rwsem", "locks in generic_file_write_iter")
    assert report["waits"][0]["holders"] == []
    assert any("contention tracepoints" in note for note in report["notes"])


@WITH_TRACEPOINTS
def test_a_global_mutex_goes_by_its_symbol_and_has_its_owner(guest):
    """Each unmount waits for an expedited grace period, and those go one at a time."""
    report = watch(guest, "mount", "--all")
    assert of_kind(report, "mutex"), report
    wait = of_kind(report, "mutex")[0]
    assert wait["name"].startswith("rcu_state") and wait["holders"][0]["thread"] == "worker"


@pytest.mark.machine(kernel=["6.1", "newest"], smp="4", module=False, counted_time=True)
def test_a_spinlock_goes_by_its_symbol_and_has_the_code_that_takes_it(guest):
    """The tracepoints fire only from a lock's second waiter on, and not under a hypervisor that the
    kernel does not know."""
    report = watch(guest, "spin", seconds=0.2)
    [wait] = [wait for wait in of_kind(report, "spinlock") if wait["name"] == "key_serial_lock"]
    assert (wait["waiters"][0]["function"], wait["waiters"][0]["user_function"]) == (
        "proc_keys_start", "list_keys")
    assert report["running_seconds"] + report["waiting_seconds"] == pytest.approx(
        4 * report["seconds"], rel=0.05)
    assert who(wait["holders"][0]) == ("lister", "proc_keys_start")


@EACH_KERNEL
def test_a_chain_of_two_locks_ends_at_the_disk(guest):
    report = watch(guest, "chain", seconds=2)
    assert report["waits"][0]["name"] == "cache_lock"
    assert chain(report["waits"][0]) == [("committer", "commit", "futex", "log_lock"),
                                         ("logger", "write_log", "disk", "vda")]
    [disk] = of_kind(report, "disk")
    assert (disk["name"], *who(disk["waiters"][0])) == ("vda", "logger", "write_log")


def test_a_wait_for_a_signal_counts_where_it_lies_on_a_chain(guest):
    report = watch(guest, "helper")
    assert chain(report["waits"][0]) == [("flusher", "ask_helper", "futex", None),
                                         ("helper", "answer")]
    assert [wait["name"] for wait in of_kind(report, "futex")] == ["cache_lock", "helper"]


@EACH_KERNEL
def test_a_deadlock_from_before_the_start_is_named_and_counted_to_the_end(guest):
    report = watch(guest, "deadlock")
    waits = {wait["name"]: wait for wait in report["waits"]}
    assert chain(waits["log_lock"]) == [("right", "log_then_cache", "futex", "cache_lock"),
                                        ("left", "cache_then_log", "futex", "log_lock")]
    for wait in waits["log_lock"], waits["cache_lock"]:
        assert wait["chain_ends"] == "deadlock" and "deadlock" in wait["summary"]
        assert wait["seconds"] == wait["worst_seconds"] == pytest.approx(report["seconds"],
                                                                         rel=0.02)


def test_owners_are_found_inside_a_pid_namespace(guest):
    job = start(guest, "deadlock", "exec unshare -pf")
    waits = guest.json(f"{WAITS} --for 0.4 -p {job.pid}")["waits"]
    assert [wait["chain_ends"] for wait in waits] == ["deadlock", "deadlock"]


def test_it_works_from_inside_a_pid_namespace(guest):
    report = guest.json(f"unshare -pf --mount-proc {WAITS} --for 0.4 -- {WAITING} sleeping")
    assert chain(report["waits"][0]) == [("flusher", "doze", "timer", None)]


def test_an_owner_that_has_exited_is_named_as_that(guest):
    [wait] = watch(guest, "abandoned")["waits"]
    assert (wait["name"], wait["chain_ends"], wait["holders"]) == (
        "cache_lock", "owner_exited", [])


@EACH_KERNEL
def test_a_real_time_task_that_takes_the_cpu_is_named(guest):
    start(guest, "hog")
    wait = watch(guest, "server")["waits"][0]
    assert (wait["kind"], wait["name"]) == ("run_queue", "hog")
    assert who(wait["holders"][0]) == ("hog", "take_cpu")
    assert wait["worst_seconds"] == pytest.approx(0.03, rel=0.1)


@EACH_KERNEL
def test_a_quota_is_told_from_the_run_queue_and_named(guest):
    guest.check(f"mkdir -p {CGROUP}/app && echo 10000 50000 >{CGROUP}/cpu.max")
    start(guest, "server", f"echo $$ >{CGROUP}/app/cgroup.procs; exec")
    start(guest, "deadlock")
    report = guest.json(f"{WAITS} --for 0.5 --cgroup /pod")
    assert (report["waits"][0]["kind"], report["waits"][0]["name"]) == ("throttled", "/pod")
    # It wants half of the time, and gets a fifth.
    assert report["waits"][0]["seconds"] == pytest.approx(0.6 * report["seconds"], rel=0.2)
    assert not of_kind(report, "futex")


def test_cpus_limit_whose_waits_count(guest):
    start(guest, "sleeping", "exec taskset -c 1")
    assert guest.json(f"{WAITS} --for 0.3 --cpus 1")["waits"][0]["name"] == "cache_lock"
    assert guest.json(f"{WAITS} --for 0.3 --cpus 0")["waits"] == []


def test_a_pipe_goes_by_the_thread_at_its_other_end(guest):
    [wait] = watch(guest, "pipe")["waits"]
    assert (wait["kind"], wait["name"], who(wait["waiters"][0])) == (
        "pipe", "producer", ("consumer", "receive"))


def test_a_client_waits_for_its_answer_but_a_server_for_work(guest):
    [wait] = [wait for wait in watch(guest, "socket")["waits"] if wait["kind"] != "run_queue"]
    assert wait["kind"] == "network"
    assert [who(waiter) for waiter in wait["waiters"]] == [("client", "request")]


@EACH_KERNEL
def test_an_idle_pool_has_no_finding_and_nor_has_its_machine(guest):
    start(guest, "pool")
    report = guest.json(f"{WAITS} --for 1")
    assert report["waits"] == [] and report["idle_seconds"] > 10


def test_all_lists_the_waits_for_work(guest):
    idle = [wait for wait in watch(guest, "pool", "--all", 1)["waits"] if wait["for_work"]]
    # Eight wait on a condition variable, and one on a future.
    assert (idle[0]["kind"], idle[0]["threads"], idle[0]["share"]) == ("futex", 9, None)
    assert idle[0]["waiters"][0]["function"] == "await_work"


def test_an_idle_redis_has_no_finding(guest):
    [servers] = paths(ROOT / "tests/bench/why/servers")
    job = guest.start(f"exec {servers}/bin/redis-server --bind 127.0.0.1 --save ''")
    job.wait_for("Ready to accept")
    report = guest.json(f"{WAITS} --for 3 -p {job.pid}")
    assert report["waits"] == [] and report["idle_seconds"] > 3 * 4


@pytest.mark.parametrize("mode", ["sleeping", "mmap", "helper"])
def test_the_totals_agree_with_offcputime(guest, mode):
    """It counts only the waits that begin and end in its time, so the main thread's is in neither.
    """
    job = start(guest, mode)
    folded = guest.check(f"offcputime -p {job.pid} 2")
    ours = guest.json(f"{WAITS} --for 2 -p {job.pid}")
    theirs = sum(map(int, re.findall(r"^ +(\d+)$", folded, re.M))) / 1e6 / 2
    assert theirs > 5
    assert (ours["waiting_seconds"] + ours["idle_seconds"]) / ours["seconds"] - 1 == (
        pytest.approx(theirs, rel=0.1))


@pytest.mark.sanitised
def test_text_stacks_and_flame_graph_tell_the_same(guest):
    text = guest.check("tmactl waits --for 0.6 --folded /run/test/folded --flame /run/test/svg -- "
                       f"{WAITING} computing")
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) <= 80, text
    assert re.search(r"8 threads of waiting wait \d+% of their time for cache_lock, in lookup "
                     r"\(waiting.c:\d+\). flusher holds it in rebuild", " ".join(text.split()))
    stack, count = max((line.rsplit(" ", 1) for line in guest.check("cat /run/test/folded")
                        .splitlines()), key=lambda pair: int(pair[1]))
    assert re.fullmatch(r"waiting;.*;play;lookup;.*pthread_mutex_lock;.*futex_wait.*;"
                        r"\[futex cache_lock\]", stack) and "bpf" not in stack
    assert 1e6 < int(count) < 8 * 1e6
    picture = ElementTree.fromstring(guest.check("cat /run/test/svg"))
    assert "[futex cache_lock]" in [element.text for element in picture.iter()]


def test_a_threads_name_stays_text(guest):
    job = start(guest, "deadlock", f"cp {WAITING} \"$(printf '/run/test/\\033[2J<b>;')\"; "
                "sh -c 'exec /run/test/*J* deadlock'; :")
    for output in "text", "json", "folded", "svg":
        text = guest.check(f"tmactl waits --for 0.2 -p {job.pid} --format {output}")
        assert "x1b[2J" in text and "\x1b" not in text
        assert output != "svg" or "<b>" not in text


@pytest.mark.parametrize("paranoid", [2, 3])
def test_without_privilege_ones_own_command_is_read_from_proc(guest, paranoid):
    guest.check(f"echo {paranoid} >/proc/sys/kernel/perf_event_paranoid; "
                f"cp $(command -v tmactl) {WAITING} /run/test")
    report = guest.json(f"{NOBODY} /run/test/{WAITS} --for 0.8 -- /run/test/waiting computing",
                        cwd="/")
    wait = report["waits"][0]
    assert report["tracing"]["by"] == "proc" and "estimates" in report["notes"][0]
    assert (wait["name"], *who(wait["waiters"][0])) == ("cache_lock", "worker", "lookup")
    assert wait["seconds"] == pytest.approx(8 * report["seconds"] * 20 / 21, rel=0.25)
    assert who(wait["holders"][0]) == ("flusher", "rebuild" if paranoid == 2 else None)


def test_without_privilege_the_machine_and_others_are_refused_with_the_remedy(guest):
    guest.check("cp $(command -v tmactl) /run/test")
    for target in "", "-p 1":
        done = guest.run(f"{NOBODY} /run/test/tmactl waits {target}", cwd="/")
        assert done.status == 1 and "not permitted" in done.stderr and "as root" in done.stderr


def test_ctrl_c_reports_and_a_kill_leaves_nothing_attached(guest):
    start(guest, "deadlock")
    before = programs(guest)
    for number in signal.SIGINT, signal.SIGKILL:
        job = guest.start(f"exec {WAITS} --for 1h")
        guest.wait_until("bpftool link list | grep -q contention_begin")
        guest.check("sleep 0.2")
        done = job.stop(number)
        if number == signal.SIGINT:
            assert json.loads(done.stdout)["waits"][0]["chain_ends"] == "deadlock"
        guest.wait_until("! bpftool prog list | grep -q on_")
    assert programs(guest) == before


def test_waits_that_find_no_room_are_reported_as_missing(guest):
    """While the tool is stopped, each short-lived thread adds three totals of its own."""
    script = ("kill -STOP $PPID; /usr/bin/python3 -IS -c 'import os, threading, time\n"
              "for _ in range(9000): thread = threading.Thread(target=time.sleep, args=[1e-4]); "
              "thread.start(); thread.join()'; kill -CONT $PPID")
    report = guest.json([*WAITS.split(), "--", "sh", "-c", script])
    assert report["tracing"]["lost_seconds"] > 0
    assert any("a table was full" in note for note in report["notes"])
