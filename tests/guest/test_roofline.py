# SPDX-License-Identifier: GPL-2.0
"""tmactl roofline's counting, on a program whose operations and traffic can be worked out."""

import pytest

PASSES = 10
PARTICLES = 1 << 21


@pytest.mark.machine(cpu="spr", coherence=True)
@pytest.mark.tolerance
def test_the_dot_products_operations_and_traffic_are_counted(guest):
    report = guest.json(f"tmactl roofline --format json -- build/examples/dot arrays {PASSES}")
    command = report["command"]
    # Three operations on 24 bytes. Setting the data up adds traffic; the counters take turns.
    assert command["flops"]["value"] == pytest.approx(3 * PARTICLES * PASSES, rel=0.3)
    assert 3 / 24 / 1.6 < command["intensity"] < 3 / 24 * 1.3
    assert "write-backs" in command["traffic_method"]
