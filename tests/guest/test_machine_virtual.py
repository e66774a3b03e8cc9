# SPDX-License-Identifier: GPL-2.0
"""The PMUs that have less: a KVM guest's and Zen 3's, as the kernel's driver and perf see them."""

import re

import pytest

from machine.perf import per_cycle
from machine.registers import FIXED_CONTROL, GLOBAL, METRICS, SELECT, SLOTS, Fault, Registers

VIRTUAL = pytest.mark.machine(cpu=["spr", "icx", "clx"], virtual=True, smp="4,threads=2")
ZEN3 = pytest.mark.machine(cpu="zen3")


def driver_says(guest, what):
    return int(re.search(rf"\.\.\. {what}[\w -]*: +(\d+)", guest.check("dmesg"))[1])


def flags(guest):
    return set(guest.check("grep -m 1 ^flags /proc/cpuinfo").split())


def perf_counts(guest, event):
    result = guest.run(["perf", "stat", "-x", ";", "-C", "1", "-e", event, "true"])
    return result.status == 0 and result.stderr[:1].isdigit()


@VIRTUAL
def test_the_driver_finds_version_2_and_three_fixed_counters(guest):
    general = 4 if guest.spec.cpu == "clx" else 8
    assert [driver_says(guest, what) for what in ("version", "generic", "fixed")] == [2, general, 3]
    assert flags(guest) & {"hypervisor", "pebs", "arch_lbr", "aperfmperf"} == {"hypervisor"}
    assert guest.check("cat /sys/devices/cpu/caps/max_precise") == "0\n"
    offered = set(guest.check("ls /sys/devices/cpu/caps /sys/devices/cpu/events").split())
    assert offered & {"instructions", "slots", "topdown-retiring", "branches"} == {"instructions"}


@VIRTUAL
@pytest.mark.tolerance
def test_a_guest_counts_plain_events_and_perf_refuses_the_rest(guest):
    load = guest.load({0xc0: 1.5, 0x300: 0.8, 0x019c: 0.5, 0x02c2: 2, 0x8000: 1}, cpus=[1])
    events = ["instructions", "ref-cycles", "r019c", "r02c2", "r02a4"]
    assert per_cycle(guest, events, f"-p {load.jobs[0].pid}", modifier="u") == pytest.approx(
        [1.5, 0.8, 0.5, 2, 0], rel=1e-3)

    offcore = 0x012a if guest.spec.cpu == "spr" else 0x01b7
    assert perf_counts(guest, "r003c")
    for event in ("r20003c", f"cpu/config={offcore:#x},config1=0x10001/",
                  "cpu/config=0x01c6,config1=0x11/", *["r0400"] * (guest.spec.cpu != "clx")):
        assert not perf_counts(guest, event), event


@VIRTUAL
def test_what_kvm_hides_faults(guest):
    registers = Registers(guest)
    # Offcore, load latency, FRONTEND, PEBS, the debug store, APERF, and the top of the LBRs.
    lbr = 0x14ce if guest.spec.cpu == "spr" else 0x1c9
    for msr in SLOTS, METRICS, 0x1a6, 0x1a7, 0x3f6, 0x3f7, 0x3f1, 0x600, 0xe8, lbr:
        with pytest.raises(Fault):
            registers[msr]
    for msr, value in [(SELECT, 1 << 21), (SELECT, 1 << 34), (FIXED_CONTROL, 1 << 2),
                       (FIXED_CONTROL, 1 << 12), (GLOBAL, 1 << 35), (GLOBAL, 1 << 48)]:
        with pytest.raises(Fault):
            registers[msr] = value


@ZEN3
def test_zen3_has_six_counters_and_no_global_control(guest):
    assert re.search(r"family\s*: 25\nmodel\s*: 1\n", guest.check("cat /proc/cpuinfo"))
    assert [driver_says(guest, what) for what in ("version", "generic", "fixed")] == [0, 6, 0]
    assert flags(guest) & {"perfctr_core", "perfmon_v2"} == {"perfctr_core"}
    with pytest.raises(Fault):
        Registers(guest)[0xc0000301]


@ZEN3
@pytest.mark.tolerance
def test_perf_counts_and_samples_on_zen3(guest):
    pid = guest.load({0xc0: 1.5, 0xc1: 2, 0x10000028f: 0.25}, cpus=[1]).jobs[0].pid
    # The counters stop one after another, and in kernel mode.
    assert per_cycle(guest, ["instructions", "rc1", "r10000028f", "rc3"], f"-p {pid}",
                     modifier="u") == pytest.approx([1.5, 2, 0.25, 0], rel=1e-3)
    samples = guest.check("perf record -q --no-bpf-event --synth=no -BN -C 1 -e rc1 -c 100000000 "
                          "-o /run/test/data sleep 0.5 && perf script -i /run/test/data -F pid")
    assert samples.split().count(str(pid)) >= 5
