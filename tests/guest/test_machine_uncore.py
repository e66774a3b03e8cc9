# SPDX-License-Identifier: GPL-2.0
"""The emulated memory controllers, as the kernel's drivers and perf see them."""

import pytest

from bandwidth import HZ, READ, SKYLAKE, WRITE, ZEN3, ZEN4
from machine.perf import per_socket
from machine.spec import Spec

# Lines per cycle, from a CPU of socket 0: reads and writes of its memory, and reads of the other's.
LOAD = {(READ, 0): 0.05, (WRITE, 0): 0.02, (READ, 1): 0.01}


def lines_per_cycle(guest, *events):
    return [rate / HZ for rate in per_socket(guest, events)]


@SKYLAKE
def test_intels_driver_finds_six_channels_on_each_socket(guest):
    assert guest.check("cat /sys/devices/uncore_imc_*/cpumask").split() == ["0,2"] * 6
    with guest.load(LOAD, cpus=[1]):
        for umask, expected in (0x03, [0.05, 0.01]), (0x0c, [0.02, 0]), (0x0f, [0.07, 0.01]):
            assert lines_per_cycle(guest, f"uncore_imc/event=4,umask={umask}/") == \
                pytest.approx(expected, rel=0.02)
        assert lines_per_cycle(guest, "uncore_imc/event=5,umask=0xcf/") == [0, 0]


@ZEN3
def test_zen_3s_fabric_counts_reads_and_writes_together(guest):
    events = [f"amd_df/event={7 + 0x40 * channel},umask=0x38/" for channel in range(8)]
    with guest.load(LOAD, cpus=[1]):
        assert lines_per_cycle(guest, *events) == pytest.approx([0.07, 0.01], rel=0.03)


@ZEN4
def test_zen_4_counts_at_the_fabric_and_at_the_controllers(guest):
    with guest.load(LOAD, cpus=[1]):
        for umask, expected in (0x7fe, [0.05, 0]), (0xbfe, [0, 0.01]), (0x7ff, [0.02, 0]):
            events = [f"amd_df/event={0x1f + 0x40 * channel},umask={umask}/"
                      for channel in range(12)]
            assert lines_per_cycle(guest, *events) == pytest.approx(expected, rel=0.02)
        for mask, expected in (1, [0.05, 0.01]), (2, [0.02, 0]):
            events = [f"amd_umc_{umc}/event=0x0a,rdwrmask={mask}/" for umc in range(24)]
            assert lines_per_cycle(guest, *events) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("options", [{"cpu": "spr"}, {"cpu": "clx", "virtual": True}])
def test_only_some_machines_can_have_controllers(options):
    with pytest.raises(ValueError, match="memory controllers need"):
        Spec(uncore=True, **options)
