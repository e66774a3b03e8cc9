# SPDX-License-Identifier: GPL-2.0
"""tmactl roofline's counting, on a program whose operations and traffic can be worked out."""

import json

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


@pytest.mark.machine(cpu="clx", coherence=True, uncore=True)
def test_the_controllers_add_the_write_backs_that_the_cores_miss(guest):
    report = guest.json("tmactl roofline --threads 1 --format json -- "
                        "dd if=/dev/zero of=/dev/null bs=64M count=2")
    memory = report["command"]["bytes"]["memory"]
    # Both passes read the buffer, which no cache can hold, and the second writes the first back.
    assert memory["at_controllers"] and memory["value"] == pytest.approx(3 * 64 * 2**20, rel=0.15)
    assert report["ceilings"]["kept"] == []


@pytest.mark.machine(cpu="clx", uncore=True)
def test_the_ceiling_of_a_whole_socket_is_kept_for_why(guest):
    guest.discard()
    ceilings = guest.json("tmactl roofline --format json")["ceilings"]
    bus = guest.json("tmactl why --for 200ms --format json")["verdict"]["memory_bus"]
    assert bus["ceiling"] == pytest.approx(ceilings["levels"]["memory"]["bytes_per_second"])
    assert [socket["socket"] for socket in ceilings["kept"]] == [0]


@pytest.mark.machine(cpu="clx", uncore=True)
def test_no_ceiling_is_kept_from_a_busy_host(guest):
    guest.check("rm -rf /var/cache/tmactl")
    guest.start("exec taskset -c 1 sh -c 'while :; do :; done'")
    done = guest.run("tmactl roofline --format json")
    assert json.loads(done.stdout)["ceilings"]["kept"] == []
    assert "others had the CPUs" in done.stderr
    assert guest.run("test -e /var/cache/tmactl/memory-ceilings.json").status == 1
