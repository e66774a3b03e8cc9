# SPDX-License-Identifier: GPL-2.0
"""The module on PMUs that have less: a KVM guest's, Zen 3's, and those that the kernel predates."""
import errno

import pytest

from protocol import wire
from protocol.client import ON_CPU_0, Client
from protocol.wire import A, Cmd, Event

VIRTUAL = pytest.mark.machine(cpu=["spr", "icx", "clx"], virtual=True, smp="4,threads=2")
SLOTS = Event(0x400, flags=wire.METRICS)


def assert_sets_count(guest, cycles, branches, counters, sets, meanwhile="true"):
    """Each event of the sets, {config: rate}, counts its rate on CPU 1, and no slice is dropped."""
    def lane(config):
        return Event(config, 0, counters, wire.USER_ONLY)

    guest.load({config: rate for rates in sets for config, rate in rates.items()}, [1])
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, wire.Plan(
        [1], [Event(cycles, flags=wire.USER_ONLY)], [lane(config) for config in sets[0]],
        [[lane(config) for config in rates] for rates in sets], (), 8000, [lane(branches)]))
    guest.check(meanwhile)
    sums = client.sums_after(40, 1)

    assert (sums.dropped, client.cpus()[1][A.REPAIRS]) == (0, 0)
    for index, rates in enumerate(sets):
        total, *counts = sums.sets[index].columns
        assert [count / total for count in counts] == pytest.approx([*rates.values()], rel=0.02)


@VIRTUAL
def test_lanes_count_in_a_guest_and_stay_off_its_fixed_counters(guest):
    # On Sapphire Rapids, perf gives 0x013c a fixed counter whenever it reschedules.
    assert_sets_count(guest, 0x3c, 0xc4, 0x0f if guest.spec.cpu == "clx" else 0xff,
                      [{0x013c: 0.8, 0x019c: 0.5}, {0x02c2: 2.0, 0x00c5: 0.01}],
                      "taskset -c 0 perf stat -C 1 -e instructions:D true")


@VIRTUAL
def test_what_a_guest_lacks_is_blamed_on_the_hypervisor(guest):
    client = Client(guest)
    offcore = Event(0x012a if guest.spec.cpu == "spr" else 0x01b7, 0x10001, 0x0f)
    for event in SLOTS, offcore:
        refusal = client.refusal(Cmd.PROBE, wire.mask(A.CPUS, [1]), wire.events(A.EVENTS, [event]))
        assert refusal.errno == errno.EOPNOTSUPP and "hypervisor" in refusal.sentence


def assert_amd_counts(guest):
    assert_sets_count(guest, 0x76, 0xc2, 0x3f, [{0xc1: 2.0, 0xc3: 0.01, 0x10000028f: 0.25},
                                                {0xc0: 1.5, 0xc4: 0.1, 0xc3: 0.01}],
                      "taskset -c 0 perf stat -C 1 -e instructions:D true")


@pytest.mark.machine(cpu="zen3")
def test_lanes_count_without_a_global_control(guest):
    assert_amd_counts(guest)


@pytest.mark.stress
@pytest.mark.machine(cpu="zen4", kernel="5.10")
def test_zen_4_counts_on_a_kernel_from_before_its_global_control(guest):
    assert_amd_counts(guest)


@pytest.mark.stress
@pytest.mark.machine(cpu="spr", kernel="5.10")
def test_a_kernel_that_does_not_know_the_cpu_gets_the_blame(guest):
    refusal = Client(guest).refusal(Cmd.START, wire.Plan([1], [Event(0x3c), SLOTS]))
    assert refusal.errno == errno.EOPNOTSUPP and "this kernel is too old" in refusal.sentence
