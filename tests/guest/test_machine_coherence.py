# SPDX-License-Identifier: GPL-2.0
"""With --coherence, ordinary programs show the bottlenecks that they have on real processors."""

import collections

import pytest

from machine.patterns import rest, start, symbol
from machine.perf import count, per_cycle

CLX = pytest.mark.machine(cpu="clx", smp="2,sockets=2", coherence=True)
COUNTED_CLX = pytest.mark.machine(cpu="clx", smp="2,sockets=2", coherence=True, counted_time=True)
COUNTED_SPR = pytest.mark.machine(coherence=True, counted_time=True)
FOUR_CLX = pytest.mark.machine(cpu="clx", smp="4,sockets=2", coherence=True, counted_time=True)
FOUR_SPR = pytest.mark.machine(smp="4", coherence=True, counted_time=True)
pytestmark = pytest.mark.machine(coherence=True)

LEVEL_1 = ["retiring", "bad-spec", "fe-bound", "be-bound"]
STORE_L1_HIT, STORE_L1_MISS = 0x144, 0x184  # mem_op and mem_lvl, in union perf_mem_data_src


def record(guest, events, running, fields, options=""):
    """perf script's line for each sample."""
    target, command = running
    rest(guest)
    guest.check(["perf", "record", "-o", "/run/test/data", "--no-bpf-event", "--synth=no", "-NB",
                 *options.split(), "-e", events, *target.split(), "--", "sh", "-c", command])
    rest(guest)
    lines = guest.check(f"perf script -i /run/test/data -F {fields}").splitlines()
    assert len(lines) >= 30
    return lines


def numbers(lines):
    return [int(line, 16) for line in lines]


def share(values, wanted):
    return sum(value in wanted for value in values) / len(values)


def load_latency(guest, period):
    """Sapphire Rapids gives a data source only beside its auxiliary event."""
    event = f"cpu/event=0xcd,umask=1,ldlat=30,period={period}/upp"
    return f"{{cpu/mem-loads-aux,period=1000000/u,{event}}}" if guest.spec.cpu == "spr" else event


@pytest.mark.parametrize("pattern, cpus, largest", [
    ("share", [0, 1], "be-bound"),
    ("pad", [0, 1], "retiring"),
    ("coins", [1], "bad-spec"),
    ("code", [1], "fe-bound"),
])
def test_most_slots_go_where_the_program_loses_them(guest, pattern, cpus, largest):
    slots, *fields = count(guest, ["slots", *(f"topdown-{name}" for name in LEVEL_1)],
                           *start(guest, pattern, cpus), "u")
    assert sum(fields) == pytest.approx(slots, rel=0.02)
    assert LEVEL_1[fields.index(max(fields))] == largest


def test_a_large_working_set_waits_for_memory(guest):
    [l3_miss_stalls] = per_cycle(guest, ["r9000947"], *start(guest, "scatter", [1]), "u")
    assert l3_miss_stalls > 0.4


def test_floating_point_events_count_real_instructions(guest):
    rounds, scalar_double, packed_single, packed_double = count(
        guest, ["branches", "r01c7", "r08c7", "r04c7"], *start(guest, "float", [1]), "u")
    assert [scalar_double / rounds, packed_single / rounds, packed_double] == pytest.approx(
        [1, 2, 0], rel=0.01)


@CLX
def test_a_lock_shared_across_sockets_bounces_between_them(guest):
    local, remote, locks = per_cycle(guest, ["r04d2", "r04d3", "r21d0"],
                                     *start(guest, "lock", [0, 1]), "u")
    assert local == 0
    # Intel's formula takes each for 180 cycles.
    assert 180 * remote > 0.05
    assert locks >= remote


@pytest.mark.machine(coherence=True)
@CLX
def test_samples_have_exact_addresses_and_branch_records(guest):
    target, command = start(guest, "share", [0, 1])
    snoop = "0xd3" if guest.spec.cpu == "clx" else "0xd2"
    guest.check(["perf", "record", "-o", "/run/test/data", "--no-bpf-event", "--synth=no", "-NBdb",
                 "-c", "5000", "-e", f"cpu/event={snoop},umask=4/upp", *target.split(),
                 "--", "sh", "-c", command])
    samples = [line.split() for line in
               guest.check("perf script -i /run/test/data -F addr,ip,brstack").splitlines()]
    data, loop = symbol(guest, "neighbours")[0], symbol(guest, "share_line")

    # The threads may still be printing that they are ready, and share stdout's lock for that.
    in_loop = [sample for sample in samples if int(sample[1], 16) in loop]
    assert len(in_loop) > 0.9 * len(samples)
    assert {int(sample[0], 16) for sample in in_loop} == {data, data + 8}
    [ip] = {int(sample[1], 16) for sample in in_loop}
    branches = collections.Counter(entry.split("/")[1] for s in samples for entry in s[2:])
    assert loop[0] <= int(branches.most_common(1)[0][0], 16) <= ip


def moves_and_stalls(guest, cpus):
    """Of one atomic counter: moves in a cycle of the whole machine, and the share of stalls."""
    local, remote, stalls = per_cycle(guest, ["r04d2", "r04d3", "r50005a3"],
                                      *start(guest, "atomic", cpus), "u")
    return (local + remote) * len(cpus), stalls


@FOUR_SPR
def test_more_cpus_move_a_line_no_more_often(guest):
    two, _ = moves_and_stalls(guest, [0, 1])
    four, stalls = moves_and_stalls(guest, [0, 1, 2, 3])
    assert 5e6 < four * 2e9 < 20e6  # a second, as on real servers
    assert four == pytest.approx(two, rel=0.2)
    assert stalls > 0.9


@pytest.mark.stress
@pytest.mark.machine(smp=["32,sockets=2", "64,sockets=2"], coherence=True, counted_time=True)
def test_a_line_is_as_slow_on_a_large_machine(guest):
    two, _ = moves_and_stalls(guest, [0, 1])
    socket, _ = moves_and_stalls(guest, guest.cpus[:len(guest.cpus) // 2])
    machine, stalls = moves_and_stalls(guest, guest.cpus)
    assert socket == pytest.approx(two, rel=0.25)
    assert two / 3 < machine < two
    assert stalls > 0.95


@FOUR_SPR
def test_one_of_three_readers_gets_the_modified_line(guest):
    running = start(guest, "seqlock", [0, 1, 2, 3])
    forwards, modified, clean = count(
        guest, ["r04d2", "cpu/event=0x2a,umask=1,offcore_rsp=0x10003c0001/",
                "cpu/event=0x2a,umask=1,offcore_rsp=0x8003c0001/"], *running, "u")
    assert modified + clean == pytest.approx(forwards, rel=0.01)
    assert modified / forwards == pytest.approx(1 / 3, abs=0.1)


@FOUR_CLX
def test_skylake_counts_clean_copies_apart(guest):
    hit, hitm, remote_hitm, remote_clean = count(
        guest, ["r02d2", "r04d2", "r04d3", "r08d3"], *start(guest, "seqlock", [0, 1, 2, 3]), "u")
    assert min(hit, hitm, remote_hitm, remote_clean) > 0
    assert (hitm + remote_hitm) / (hit + hitm + remote_hitm + remote_clean) < 0.5


@COUNTED_SPR
def test_a_shared_table_has_snoop_misses_and_fill_buffer_hits(guest):
    snoop_misses, l2_misses, l1_misses, buffer_hits = count(
        guest, ["r01d2", "r10d1", "r08d1", "r40d1"], *start(guest, "table", [0, 1]), "u")
    assert 0.01 < snoop_misses / l2_misses < 0.5
    assert buffer_hits == pytest.approx(l1_misses, rel=0.1)  # two loads from each line


@COUNTED_SPR
def test_loads_are_sampled_with_addresses_and_without_a_latency(guest):
    lines = record(guest, "cpu/event=0xd1,umask=0x10,period=1009/upp,"
                          "cpu/event=0xd0,umask=0x81,period=10007/upp",
                   start(guest, "atomic", [0, 1], moments=2), "event,addr,weight", "-dW")
    samples = [line.split() for line in lines]
    misses, loads = ([int(address, 16) for event, address, _ in samples if umask in event]
                     for umask in ("0x10", "0x81"))
    assert share(misses, symbol(guest, "total")) > 0.9
    # A round has one other load.
    assert share(loads, symbol(guest, "total")) == pytest.approx(0.5, abs=0.15)
    assert {weight for *_, weight in samples} == {"0"}


def check_load_latency(guest):
    running = start(guest, "atomic", guest.cpus)
    misses, stalls, followed = count(
        guest, ["r10d1", "r50005a3", "cpu/event=0xcd,umask=1,ldlat=30/"], *running, "u")
    assert followed / misses == pytest.approx(1 / 4, abs=0.03)
    lines = record(guest, load_latency(guest, 251), running, "addr,data_src,weight", "-dW")
    assert sum("HitM" in line and "LCK Yes" in line for line in lines) > 0.9 * len(lines)
    waits = [int(line.split()[-1]) for line in lines]
    assert sum(waits) / len(waits) == pytest.approx(stalls / misses, rel=0.15)


def check_stores(guest):
    lines = record(guest, "cpu/event=0xd0,umask=0x82,period=10007/upp",
                   start(guest, "atomic", [0, 1], moments=5), "addr,data_src", "-d")
    samples = [numbers(line.split()[:2]) for line in lines]
    shared, private = ([source & 0x7ffff for address, source in samples if address in addresses]
                       for addresses in (symbol(guest, "total"), symbol(guest, "apart")))
    assert share(private, [STORE_L1_HIT]) > 0.9
    assert share(shared, [STORE_L1_MISS]) > 0.1


def check_pause(guest):
    cycles, width = {"skx": (140, 4), "clx": (40, 4), "icx": (40, 5)}.get(guest.spec.cpu, (160, 6))
    expected = cycles / (cycles + 960 / width)
    running = start(guest, "pause", [1], moments=4)
    [counted] = per_cycle(guest, ["r0159" if width == 4 else "r02a2"], *running, "u")
    assert counted == pytest.approx(expected, rel=0.2)
    ips = numbers(record(guest, "cpu/event=0x3c,period=100003/upp", running, "ip"))
    assert len(ips) > 600  # 40 ms are 800 periods
    assert share(ips, symbol(guest, "the_pause")) == pytest.approx(counted, abs=0.12)


@FOUR_SPR
@FOUR_CLX
def test_load_latency_follows_some_loads_and_has_their_whole_wait(guest):
    check_load_latency(guest)


@COUNTED_SPR
@COUNTED_CLX
def test_precise_stores_say_whether_they_hit_l1(guest):
    check_stores(guest)


@COUNTED_SPR
@COUNTED_CLX
def test_pause_has_its_generations_cost_in_counts_and_in_samples_of_cycles(guest):
    check_pause(guest)


@pytest.mark.stress
@pytest.mark.machine(cpu=["skx", "icx", "gnr"], kernel="6.12", coherence=True, counted_time=True)
def test_the_other_generations_sample_alike(guest):
    check_stores(guest)
    check_pause(guest)
    check_load_latency(guest)


@COUNTED_SPR
def test_a_stalled_load_gets_its_share_of_the_samples_of_cycles(guest):
    running = start(guest, "table", [1])
    [stalled] = per_cycle(guest, ["r50021a6"], *running, "u")
    ips = numbers(record(guest, "cycles:upp", running, "ip", "-c 100003"))
    [(load, _)] = collections.Counter(ips).most_common(1)
    assert load in symbol(guest, "look_up")
    # One instruction in a dozen, and the only one that misses.
    assert share(ips, [load]) == pytest.approx(stalled, abs=0.08) and stalled > 0.5


@COUNTED_SPR
def test_samples_of_store_stalls_add_up_to_their_count(guest):
    """They are of two runs, which must be long beside a tick of the scheduler."""
    running = start(guest, "share", [0, 1], moments=8)
    [stalls] = count(guest, ["r20040a6"], *running, "u")
    ips = numbers(record(guest, "r20040a6:u", running, "ip", "-c 100003"))
    assert share(ips, symbol(guest, "share_line")) > 0.9
    assert len(ips) * 100003 == pytest.approx(stalls, rel=0.35)


@COUNTED_CLX
def test_watchpoints_stop_at_their_bound_beside_precise_samples(guest):
    target, _ = start(guest, "atomic", [0, 1])
    pid, total = target.split()[1], symbol(guest, "total")
    jiffies = guest.check("grep -m 1 -w jiffies_64 /proc/kallsyms").split()[0]
    command = (f"kill -CONT {pid}; watch-writes {total[0]:x} 7 0.01 >/run/test/user; "
               f"watch-writes {jiffies} 2 0.03 >/run/test/kernel; kill -STOP {pid}")
    lines = record(guest, "cpu/event=0xd1,umask=0x10,period=2003/upp", (target, command), "addr",
                   "-d")
    assert share(numbers(lines), total) > 0.9
    assert guest.check("cat /run/test/user").split() == ["7", "7"]
    assert max(guest.check("cat /run/test/kernel").split()) == "2"
