# SPDX-License-Identifier: GPL-2.0
"""lines and profile on written files, with samples as each vendor's CPU and driver give them."""

import json
import random
from struct import pack

import pytest
from test_profile import run

from paths import CHECKED_TOOL
from perfdata import spe
from perfdata.readers import dump, nanoseconds, script
from perfdata.writer import MEMORY, RAW, SPR, ZEN3, ZEN4, Event, Recording

CODE, DATA, PID = 0x400000, 0x7f0000000000, 50
TWO_SOCKETS = [range(2), range(2, 4)]
IBS_PMU, IBS_OPS = 11, 1 << 19


def source(op, level, snoop=0, locked=False):
    """By linux/perf_event.h."""
    levels = dict(NA=1, HIT=2, MISS=4, L1=8, L2=0x20, L3=0x40, RAM=0x80, CCE1=0x400, CCE2=0x800)
    return (dict(load=2, store=4)[op] | sum(levels[word] for word in level.split()) << 5
            | snoop << 19 | locked << 25)


HITM, REMOTE = 0x10, 1 << 37
HIT, STORE_HIT = source("load", "L1 HIT"), source("store", "L1 HIT")


def of_intel(**options):
    return Recording([Event("cpu/mem-loads/P", 4, 0x1cd, MEMORY, precise=2)], SPR, **options)


def of_amd(cpu_id=ZEN4, fields=MEMORY, **options):
    return Recording([Event("ibs_op//", IBS_PMU, IBS_OPS, fields, 16 * 4099)], cpu_id,
                     pmus={"ibs_op": IBS_PMU}, **options)


def analyse(recording, tmp_path, *words):
    path = recording.save(tmp_path / "perf.data")
    return json.loads(run(CHECKED_TOOL, *words, "-i", path, "--format", "json").stdout)


def classed(recording, tmp_path, **sample):
    recording.sample(CODE, **sample)
    [one] = dump(recording.save(tmp_path / "perf.data"))
    flags = ("missed", "other_die", "maybe_clean", "modifies")
    return " ".join([one["kind"], *(flag for flag in flags if one[flag])]), one


@pytest.mark.parametrize("data_source, expected", [
    (HIT, "hit"),
    (source("load", "L3 HIT"), "miss missed"),
    (source("load", "RAM HIT"), "miss missed"),
    (source("load", "L3 HIT", HITM), "peer missed"),
    (source("load", "CCE1 HIT", HITM), "remote missed"),
    (source("load", "L3 HIT", HITM, locked=True), "peer missed modifies"),
    (STORE_HIT, "store"),
    (source("store", "L1 MISS"), "store missed"),
])
def test_intels_samples_are_classed_by_their_source_whatever_the_event(tmp_path, data_source,
                                                                       expected):
    assert classed(of_intel(), tmp_path, address=DATA, source=data_source)[0] == expected


@pytest.mark.parametrize("cpu_id, sockets, data_source, latency, expected", [
    (ZEN4, 1, 0x83629808042, 600, "peer missed other_die"),  # these two are as in real files
    (ZEN4, 1, 0x83629088042, 600, "peer missed other_die maybe_clean"),
    (ZEN4, 1, source("load", "CCE2 HIT", HITM), 900, "peer missed other_die"),
    (ZEN4, 2, source("load", "CCE2 HIT", HITM), 900, "remote missed"),
    (ZEN4, 2, source("load", "L3 HIT"), 50, "miss missed"),
    (ZEN4, 2, source("store", "NA"), 0, "store missed"),
    (ZEN4, 2, source("store", "L2 HIT"), 0, "store"),
    (ZEN4, 2, source("load", "L1 HIT", locked=True), 0, "store modifies"),
    (ZEN3, 2, source("load", "L3 CCE1 HIT"), 50, "miss missed"),
    (ZEN3, 2, source("load", "L3 CCE1 HIT"), 400, "peer missed maybe_clean"),
    (ZEN3, 2, source("load", "CCE2 HIT"), 900, "remote missed maybe_clean"),
])
def test_on_amd_another_die_is_not_another_socket(tmp_path, cpu_id, sockets, data_source, latency,
                                                  expected):
    recording = of_amd(cpu_id, sockets=TWO_SOCKETS[:sockets])
    assert classed(recording, tmp_path, address=DATA, source=data_source,
                   weight=latency)[0] == expected


def ibs_registers(data=0, data2=0, data3=0, address=0):
    return pack("<I7Q", 0x9ff, 0, CODE, data, data2, data3, address, 0)


def test_ibs_registers_give_the_width_and_both_halves_of_an_update(tmp_path):
    raw = ibs_registers(data3=1 | 2 | 1 << 17 | 3 << 22, address=DATA)
    kind, one = classed(of_amd(fields=MEMORY | RAW), tmp_path, address=DATA, source=HIT, raw=raw)
    assert (kind, one["width"]) == ("store modifies", 4)


def test_ibs_registers_stand_in_for_a_kernel_that_gives_no_source(tmp_path):
    raw = ibs_registers(data2=2, data3=1 | 1 << 7 | 1 << 17 | 1 << 20 | 555 << 32, address=DATA)
    kind, one = classed(of_amd(fields=MEMORY | RAW), tmp_path, raw=raw)
    assert (kind, one["address"], one["latency"]) == ("peer missed other_die", DATA, 555)


def sharers(recording, access, offsets, writers):
    """Two threads on two CPUs use @offsets of a line, among accesses to their own memory."""
    choose = random.Random(1)
    recording.name(PID, "server")
    recording.name(PID, "server", PID + 1)
    recording.map(PID, DATA, 1 << 20)
    for n in range(4000):
        who, store = n % 2, choose.random() < 0.4
        shared = choose.random() < 0.1 and (who in writers or not store)
        own = 4096 * (1 + who) + 8 * choose.randrange(64)
        access(who, store, shared, DATA + (offsets[who] if shared else own))
    return recording


def by_pebs(offsets, writers):
    recording = of_intel()
    sources = [[HIT, source("load", "L3 HIT", HITM)], [STORE_HIT, source("store", "L1 MISS")]]
    return sharers(recording, lambda who, store, shared, address: recording.sample(
        CODE + 8 * store, PID, PID + who, who, address=address, source=sources[store][shared],
        weight=100), offsets, writers)


def by_ibs(offsets, writers):
    """No load is caught as it misses: the stores are the only signal."""
    recording = of_amd()
    sources = [[HIT, HIT], [STORE_HIT, source("store", "NA")]]
    return sharers(recording, lambda who, store, shared, address: recording.sample(
        CODE + 8 * store, PID, PID + who, who, address=address, source=sources[store][shared]),
        offsets, writers)


def by_spe(offsets, writers):
    trace = spe.Trace()
    for who in (0, 1):
        trace.switch(who, PID, PID + who)
    sharers(trace, lambda who, store, shared, address: trace.follow(who, spe.operation(
        CODE + 8 * store, spe.STORE if store else spe.LOAD, spe.L1_ACCESS | shared * spe.L1_REFILL,
        100, address, None if store else spe.PEER_CORE if shared else spe.L1)), offsets, writers)
    trace.flush()
    return trace


@pytest.mark.parametrize("sampled", [by_pebs, by_ibs, by_spe])
@pytest.mark.parametrize("offsets, writers, sharing", [
    ((0, 32), (0, 1), "false"), ((8, 8), (0, 1), "true"),
    ((0, 32), (0,), "false"), ((8, 8), (0,), "true")])
def test_each_kind_of_sharing_is_named_on_each_vendor(tmp_path, sampled, offsets, writers, sharing):
    [line] = analyse(sampled(offsets, writers), tmp_path, "lines")["lines"]
    assert (line["address"], line["sharing"], line["threads"]) == (hex(DATA), sharing, 2)
    assert line["process"] == "server"


def test_atomic_updates_that_all_miss_are_false_sharing_without_one_plain_store(tmp_path):
    recording = of_amd()
    recording.map(PID, DATA, 1 << 20)
    for n in range(200):
        recording.sample(CODE, PID, PID + n % 2, n % 2, address=DATA + n % 2 * 8, weight=500,
                         source=source("load", "CCE1 HIT", HITM, locked=True))
    assert [line["sharing"] for line in analyse(recording, tmp_path, "lines")["lines"]] == ["false"]


def test_stores_that_miss_for_one_thread_alone_are_no_contention(tmp_path):
    recording = of_amd()
    recording.map(PID, DATA, 1 << 20)
    for n in range(2000):
        recording.sample(CODE, PID, address=DATA, source=source("store", "NA") if n % 2 else HIT)
    report = analyse(recording, tmp_path, "lines")
    assert (report["lines"], report["few_samples"]) == ([], False)


def test_operations_without_an_address_are_no_line(tmp_path):
    recording = of_amd()
    for n in range(200):
        recording.sample(CODE, PID, PID + n % 2, n % 2, source=source("store", "NA"))
    report = analyse(recording, tmp_path, "lines")
    assert (report["lines"], report["few_samples"]) == ([], True)


def two_programs(recording):
    recording.map(PID, CODE, 0x1000, "/opt/fast", code=True)
    recording.map(PID, CODE + 0x1000, 0x1000, "/opt/slow", code=True)
    return recording


def shares(report):
    return {row["object"]: row["share"] for row in report["functions"]}


def test_ibs_locates_memory_bound_by_latency_and_bad_speculation_by_its_bit(tmp_path):
    recording = two_programs(of_amd(fields=MEMORY | RAW))
    miss = dict(address=DATA, source=source("load", "RAM HIT"), raw=ibs_registers(data3=1))
    for _ in range(10):
        recording.sample(CODE, PID, raw=ibs_registers(data=1 << 36 | 1 << 37))
        recording.sample(CODE, PID, weight=100, **miss)
        recording.sample(CODE + 0x1000, PID, weight=300, **miss)
    assert shares(analyse(recording, tmp_path, "profile", "memory_bound")) == {
        "/opt/slow": 75, "/opt/fast": 25}
    assert shares(analyse(recording, tmp_path, "profile", "bad_speculation")) == {"/opt/fast": 100}


def test_a_node_that_the_file_cannot_locate_is_refused_with_the_event_to_record(tmp_path):
    recording = Recording([Event("cycles")])
    recording.sample(CODE)
    done = run(CHECKED_TOOL, "profile", "branch_mispredicts", "-i",
               recording.save(tmp_path / "perf.data"), status=1)
    assert "perf record -e" in done.stderr and "BR_MISP" in done.stderr.upper()


def test_spe_locates_the_back_end_by_latency_and_bad_speculation_by_its_event(tmp_path):
    trace = two_programs(spe.Trace("0x00000000410fd4f0"))
    for _ in range(10):
        trace.follow(0, spe.operation(CODE, spe.BRANCH, spe.MISPREDICTED, 10, context=PID))
        trace.follow(0, spe.operation(CODE + 0x1000, spe.OTHER, 0, 90, context=PID))
    trace.flush()
    assert shares(analyse(trace, tmp_path, "profile", "backend_bound")) == {
        "/opt/slow": 90, "/opt/fast": 10}
    assert shares(analyse(trace, tmp_path, "profile", "bad_speculation")) == {"/opt/fast": 100}


def varied_trace(cpu_id, sources, with_context):
    choose, trace, running = random.Random(2), spe.Trace(cpu_id, TWO_SOCKETS), {}
    for tid in range(PID, PID + 8):
        trace.name(PID, "server", tid)
    for n in range(3000):
        cpu, kind = n % 4, choose.choice([spe.LOAD, spe.LOAD, spe.STORE])
        if n % 97 < 4:
            trace.now += 1000
            running[cpu] = PID + cpu + choose.choice([0, 4])
            trace.switch(cpu, PID, running[cpu])
        trace.follow(cpu, spe.operation(
            choose.choice([CODE, 0xffff800008000000]) + 4 * n, kind, spe.L1_ACCESS,
            choose.randrange(1, 4096), DATA + 8 * n,
            choose.choice(sources) if kind == spe.LOAD else None,
            running[cpu] if with_context else None))
    trace.flush()
    return trace


@pytest.mark.parametrize("cpu_id, sources, with_context", [
    (spe.NEOVERSE_N1, [0, *range(8, 15)], False),
    ("0x00000000410fd4f0", [0, *range(8, 15)], True),  # Neoverse V2
    ("0x00000000c00fac40", [0, 3, 5, 7, 8, 9], True),  # AmpereOne
    ("0x00000000480fd060", [*range(10), 16, 17, 18], True),  # HiSilicon's HIP12
])
def test_a_trace_decodes_as_perf_decodes_it(tmp_path, cpu_id, sources, with_context):
    path = varied_trace(cpu_id, sources, with_context).save(tmp_path / "perf.data")
    theirs = script(path, "pid,tid,cpu,time,addr,data_src,weight,ip", "--itrace=M")
    assert len(theirs) == 3000
    for one, access, (task, cpu, time, address, *words, latency, ip) in zip(
            dump(path, "arm_spe_0"), dump(path), theirs, strict=True):
        assert ["{pid}/{tid}".format(**one), one["cpu"], one["time"], one["address"],
                one["latency"], one["ip"]] == [task, int(cpu.strip("[]")), nanoseconds(time),
                                               int(address, 16), int(latency), int(ip, 16)]
        text, kind = " ".join(words), access["kind"]
        assert (kind == "store") == ("STORE" in text), text
        assert (kind in ("peer", "remote")) == ("Peer" in text or "HitM" in text), text
        if kind in ("peer", "remote"):
            assert (kind == "remote") == bool(int(words[0], 16) & REMOTE), text
            # A line that lies modified in L2 or L3 may have been written by the core itself.
            assert access["maybe_clean"] != ("HitM" in text and "Peer" in text), text


def test_an_unknown_arm_cpu_and_bytes_that_are_no_record_are_noted(tmp_path):
    trace = spe.Trace("0x00000000410fd990")
    trace.write(0, b"\x01")
    trace.follow(0, spe.operation(CODE, spe.LOAD, address=DATA, context=PID))
    trace.flush()
    notes = " ".join(analyse(trace, tmp_path, "lines")["notes"])
    assert "1 of SPE's records could not be decoded" in notes and "MIDR 0x410fd990" in notes
