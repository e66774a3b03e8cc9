# SPDX-License-Identifier: GPL-2.0
"""The IBS of the machine's AMD processors, as the kernel's driver and the real perf see it."""

import collections
import re
import statistics
import subprocess
from typing import NamedTuple

import pytest
from pytest import approx

from machine.patterns import program, rest, start, symbol
from machine.perf import count
from machine.registers import Fault, Registers

COUNTED = dict(coherence=True, counted_time=True)
# CPUs 0 and 1 share an L3, and CPU 2 has another.
ZEN4 = pytest.mark.machine(cpu="zen4", smp="4,dies=2", **COUNTED)
# Here CPU 1 is on another die than CPU 0, and CPU 2 in another socket.
ZEN3 = pytest.mark.machine(cpu="zen3", smp="4,sockets=2,dies=2", kernel="6.12", **COUNTED)
pytestmark = ZEN4

DATA = "/run/test/data"
QUICK = f"-o {DATA} --no-bpf-event --synth=no -NB"
PERIOD = 32768
CYCLES = 20e6  # of each CPU, in the 10 ms for which a pattern runs
IBS_CONTROL = 0xc0011033

# The fields of union perf_mem_data_src.
LOAD, STORE = 0x2, 0x4
UNKNOWN, L1, L3, NEAR_CACHE, FAR_CACHE = 0x1, 0xa, 0x42, 0x402, 0x802
HITM, LOCKED = 0x10 << 19, 0x2 << 24


class Sample(NamedTuple):
    address: int
    source: int
    weight: int
    ip: int
    physical: int

    @property
    def op(self):
        return self.source & (LOAD | STORE)

    @property
    def level(self):
        return self.source >> 5 & 0x3fff


def run(guest, recorder, pattern, cpus):
    """Linux 6.1 samples whole CPUs only, so the samples of other programs come too."""
    _, command = start(guest, pattern, cpus)
    rest(guest)
    guest.check([*recorder.split(), "-C", ",".join(map(str, cpus)), "--", "sh", "-c", command])
    return samples_of(guest)


def samples_of(guest):
    rest(guest)
    lines = guest.check(f"perf script -i {DATA} -F addr,data_src,weight,ip,phys_addr")
    return [Sample(int(address, 16), int(source, 16), int(weight), int(ip, 16), int(physical, 16))
            for address, source, *_, weight, ip, physical in map(str.split, lines.splitlines())]


def perf_record(terms, period):
    return f"perf record {QUICK} -qdWR --phys-data -c {period} -e ibs_op/{terms}/"


def record(guest, pattern, cpus, terms="", period=PERIOD):
    return run(guest, perf_record(terms, period), pattern, cpus)


def within(guest, samples, function):
    code = symbol(guest, function)
    return [sample for sample in samples if sample.ip in code]


def share(samples, condition):
    return sum(bool(condition(sample)) for sample in samples) / len(samples)


def code_of(guest, function):
    text = subprocess.check_output(["objdump", "--no-show-raw-insn", f"--disassemble={function}",
                                    program(guest)], text=True)
    return {int(address, 16): words for address, words in re.findall(r"(\w+):\t(.*)", text)}


def loop_of(guest, function):
    """By address, the instructions from the target of the function's last jump up to that jump."""
    code = code_of(guest, function)
    end = max(address for address in code if code[address].startswith("j"))
    return {address: code[address] for address in code
            if int(code[end].split()[1], 16) <= address <= end}


def registers(guest, ip):
    """What perf makes of the raw registers, for each sample at one instruction."""
    dump = guest.check(f"perf report -i {DATA} -D | grep -A 4 '^IbsOpRip:.*{ip:x}$'")
    return [dict(re.findall(r"(\w+) +(\d+)\b", sample)) for sample in dump.split("IbsOpRip")[1:]]


def shared_lines(guest):
    """The addresses in perf c2c's table, and the HITMs of each."""
    report = guest.check(f"perf c2c report -i {DATA} --stdio --no-source")
    return {int(address, 16): int(hitms) for address, hitms in
            re.findall(r"^ +\d+ +(0x\w+) +\S+ +\d+ +[\d.]+% +(\d+)", report, re.M)}


def l3_domains(guest):
    return guest.check("cat /sys/devices/system/cpu/cpu?/cache/index3/shared_cpu_list").split()


def formats(guest):
    return set(guest.check("ls /sys/bus/event_source/devices/ibs_op/format").split())


def test_the_kernel_offers_ibs_and_sees_the_dies(guest):
    assert formats(guest) == {"cnt_ctl", "l3missonly"}
    assert l3_domains(guest) == ["0-1", "0-1", "2-3", "2-3"]
    assert guest.check("cat /sys/devices/system/node/online") == "0\n"
    with pytest.raises(Fault):
        Registers(guest)[IBS_CONTROL] = 1 << 27


def test_padded_data_has_exact_samples_at_the_rate_asked_for_and_no_shared_line(guest):
    samples = within(guest, record(guest, "pad", [0, 2]), "pad_lines")
    assert len(samples) == approx(2 * CYCLES / PERIOD, rel=0.3)
    loop, apart = loop_of(guest, "pad_lines"), symbol(guest, "apart")
    assert {ip: n / len(samples) for ip, n in collections.Counter(s.ip for s in samples).items()
            if n > 5} == approx(dict.fromkeys(loop, 1 / len(loop)), abs=0.05)
    assert all(bool(s.op) == ("(" in loop[s.ip]) for s in samples if s.ip in loop)

    accesses = [sample for sample in samples if sample.op]
    assert share(accesses, lambda s: s.level == L1 and not s.weight) > 0.99
    assert share(accesses, lambda s: not s.address) == approx(0.18, abs=0.06)
    assert {s.address for s in accesses if s.ip in loop} == {0, apart[0], apart[64]}
    assert all(s.physical % 4096 == s.address % 4096 != s.physical for s in accesses if s.address)
    assert not any(line in apart for line in shared_lines(guest))


def test_false_sharing_shows_in_stores_that_miss_and_in_few_loads(guest):
    samples = run(guest, f"perf c2c record -- {QUICK} -W -c {PERIOD // 2}", "share", [0, 2])
    line = symbol(guest, "neighbours")[0]
    on_line = [sample for sample in samples if sample.address in (line, line + 8)]
    stores = [sample for sample in on_line if sample.op == STORE]
    moved = [sample for sample in on_line if sample.op == LOAD and sample.level != L1]
    missed = [sample for sample in stores if sample.level == UNKNOWN]
    assert len(missed) > 0.4 * len(stores) and not any(sample.weight for sample in stores)
    assert 0 < len(moved) < len(missed) / 5
    assert {sample.level for sample in moved} == {NEAR_CACHE}
    lines = shared_lines(guest)
    assert max(lines, key=lines.get) == line


def test_an_atomic_update_passes_for_a_load_and_half_say_modified(guest):
    samples = run(guest, f"perf mem record -- {QUICK} -R --phys-data -c {PERIOD}", "atomic", [0, 2])
    total = symbol(guest, "total")[0]
    updates = [sample for sample in samples if sample.address == total]
    moved = [sample for sample in updates if sample.level == NEAR_CACHE]
    assert all(sample.op == LOAD and sample.source & LOCKED for sample in updates)
    assert share(moved, lambda s: s.source & HITM) == approx(0.5, abs=0.15)
    assert min(sample.weight for sample in moved) > 440  # as between the dies of an EPYC 9254
    # It takes nearly all of the time, and gets no more of the samples for that.
    assert share(within(guest, samples, "add_atomically"), lambda s: s.ip == moved[0].ip) == approx(
        1 / len(loop_of(guest, "add_atomically")), abs=0.05)
    assert {(raw["LdOp"], raw["StOp"], raw["DcLockedOp"], raw["OpMemWidth"])
            for raw in registers(guest, moved[0].ip)} == {("1", "1", "1", "4")}
    lines = shared_lines(guest)
    assert max(lines, key=lines.get) == total
    report = guest.check(f"perf mem report -i {DATA} --stdio --sort symbol_daddr")
    assert int(re.search(r"\[\.\] (0x\w+)", report)[1], 16) == total


def test_samples_of_ops_add_up_to_the_fills_and_the_filter_keeps_only_other_dies(guest):
    target, command = start(guest, "atomic", [0, 1])
    recording = f"{perf_record('cnt_ctl=1', 8192)} -C 0,1 -- sh -c '{command}; {command}'"
    ops, own, others = count(guest, ["r00c1", "r0243", "r5c43"], target, recording, "u")
    assert own > 100 * others
    samples = within(guest, samples_of(guest), "add_atomically")
    moved = [sample for sample in samples if sample.level == L3]
    assert 8192 * len(samples) == approx(ops, rel=0.15)
    assert 8192 * len(moved) == approx(own, rel=0.4)  # of some 80 samples
    assert max(sample.weight for sample in moved) < 250

    samples = record(guest, "atomic", [0, 1, 2], "l3missonly=1")
    assert {s.level for s in within(guest, samples, "add_atomically")} == {NEAR_CACHE}
    assert all(sample.op == LOAD for sample in samples)


def test_sampled_ops_times_their_latency_add_up_to_the_cycles(guest):
    """The loop does little but wait for the line. A run of it has some 14 samples that wait."""
    target, command = start(guest, "atomic", [0, 2])
    recording = f"{perf_record('cnt_ctl=1', 4096)} -C 0,2 -- sh -c '{'; '.join([command] * 32)}'"
    [cycles] = count(guest, ["cycles"], target, recording, "u")
    samples = within(guest, samples_of(guest), "add_atomically")
    assert 4096 * sum(sample.weight for sample in samples) == approx(cycles, rel=0.4)
    waits = [(int(raw["TagToRetCtr"]) - int(raw["CompToRetCtr"]), int(raw["DcMissLat"]))
             for raw in registers(guest, max(samples, key=lambda sample: sample.weight).ip)]
    missed = [(own, latency) for own, latency in waits if latency]
    assert len(missed) > 30 and all(latency <= own < latency + 50 for own, latency in missed)


def test_a_tossed_coin_is_mispredicted_half_of_the_time(guest):
    record(guest, "coins", [1], period=PERIOD // 4)
    tosses = [raw for ip, words in code_of(guest, "toss_coins").items()
              if re.match("j(?!mp)", words) for raw in registers(guest, ip)]
    assert len(tosses) > 100 and all(raw["BrnRet"] == "1" for raw in tosses)
    assert share(tosses, lambda raw: raw["OpBrnMisp"] == "1") == approx(0.5, abs=0.12)


def test_half_or_more_of_the_kernels_ops_are_no_loads_or_stores(guest):
    guest.check(f"perf record {QUICK} -d -c {PERIOD} -C 1 -e ibs_op// -- taskset -c 1 "
                "dd if=/dev/zero of=/dev/null bs=1 count=3000")
    rest(guest)
    lines = guest.check(f"perf script -i {DATA} -F data_src").splitlines()
    assert len(lines) > 300 and 0.45 < share(lines, lambda line: "OP N/A" in line) < 0.8


@ZEN3
def test_zen_3_never_says_modified_and_has_one_source_for_the_whole_node(guest):
    assert formats(guest) == {"cnt_ctl"} and l3_domains(guest) == ["0", "1", "2", "3"]
    with pytest.raises(Fault):
        Registers(guest)[IBS_CONTROL] = 1 << 16
    waits = []
    for other, level, umask in (1, L3 | NEAR_CACHE, "04"), (2, FAR_CACHE, "10"):
        samples = within(guest, record(guest, "atomic", [0, other]), "add_atomically")
        moved = [sample for sample in samples if sample.weight]
        assert len(moved) > 50 and {sample.level for sample in moved} == {level}
        assert not any(sample.source & HITM for sample in samples)
        waits.append(statistics.median(sample.weight for sample in moved))
        fills, everywhere, locks = count(guest, [f"r{umask}43", "r5f43", "r0e25"],
                                         *start(guest, "atomic", [0, other]), "u")
        assert 0.95 * everywhere < fills <= locks
    assert waits[1] > 1.3 * waits[0]


@pytest.mark.machine(cpu="zen4", kernel="newest", smp="2,dies=2", **COUNTED)
def test_the_newest_kernel_samples_too_even_after_hotplug(guest):
    guest.check("cd /sys/devices/system/cpu/cpu1; echo 0 >online; echo 1 >online")
    assert l3_domains(guest) == ["0", "1"]
    for terms, period in ("", PERIOD), ("cnt_ctl=1", PERIOD // 2):
        assert len(within(guest, record(guest, "atomic", [1, 0], terms, period),
                          "add_atomically")) > 50


@pytest.mark.machine(cpu="zen4", virtual=True, coherence=True)
def test_a_guest_has_no_ibs(guest):
    assert "ibs" not in guest.check("ls /sys/bus/event_source/devices; grep flags /proc/cpuinfo")
