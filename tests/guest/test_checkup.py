# SPDX-License-Identifier: GPL-2.0
"""doctor says what a host can do, and selftest catches a PMU that lies."""

import json

import pytest

from collect.client import RATES, pin

NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"


def checks(guest, command, status=None):
    result = guest.run(f"{command} --format json")
    found = json.loads(result.stdout)["checks"]
    failed = any(check["grade"] == "failed" for check in found.values())
    assert result.status == int(failed) and status in (None, result.status), result
    return found


def failures(found):
    return {topic for topic, check in found.items() if check["grade"] == "failed"} - {"result"}


def test_doctor_finds_a_healthy_host_ready_and_leaves_a_collection_alone(guest):
    found = checks(guest, "tmactl doctor", 0)
    assert "Sapphire Rapids" in found["cpu"]["text"]
    assert found["counters"]["text"].startswith("8 general")
    assert {found[topic]["grade"] for topic in ("kernel", "permission", "module")} == {"ok"}
    assert found["watchdog"]["text"].startswith("on")
    guest.check("tmactl start --counters 3")
    assert "running collection holds 3" in checks(guest, "tmactl doctor", 0)["counters"]["text"]
    assert max(map(len, guest.check("tmactl doctor").splitlines())) <= 80


def test_doctor_gives_remedies_for_permission_and_taken_counters(guest):
    guest.check("rmmod tma; cp $(command -v tmactl) /run/test/")
    for paranoid, grade, status in (2, "warning", 0), (3, "failed", 1):
        guest.check(f"echo {paranoid} >/proc/sys/kernel/perf_event_paranoid")
        found = checks(guest, f"{NOBODY} /run/test/tmactl doctor", status)
        assert found["permission"]["grade"] == grade and "sudo" in found["permission"]["remedy"]
    assert "CAP_SYS_ADMIN" in found["permission"]["remedy"]
    pin(guest, 1, ["r00c4:D"] * 8)
    assert "CPU 1 are taken" in checks(guest, "tmactl doctor", 1)["counters"]["text"]
    guest.check("! test -e /sys/module/tma")


@pytest.mark.machine(cpu=["vm", "gnr"])
def test_doctor_names_what_rules_a_host_out(guest):
    topic = {"vm": "pmu", "gnr": "kernel"}[guest.spec.cpu]
    found = checks(guest, "tmactl doctor", 1)
    assert topic in failures(found) and found[topic]["remedy"]


@pytest.mark.machine(coherence=True)
@pytest.mark.tolerance
def test_selftest_passes_the_counters_of_an_honest_machine(guest):
    found = checks(guest, "tmactl selftest")
    # The other checks need the emulator's CPUs to run side by side and evenly, as on a quiet host.
    for topic in ("instructions", "branches", "cycles", "modes", "slots", "memory", "frontend",
                  "sampling"):
        assert found[topic]["grade"] == "ok", found[topic]
    assert found.keys() >= {"retiring", "mispredict", "sharing"}
    assert found["module"]["text"].startswith("counted 10")


@pytest.mark.machine(virtual=True, coherence=True)
@pytest.mark.tolerance
def test_a_guests_pmu_passes_selftest_without_slots_or_samples(guest):
    found = checks(guest, "tmactl doctor", 0)
    assert "trap" in found["pmu"]["remedy"] and "cannot work" in found["sampling"]["text"]
    found = checks(guest, "tmactl selftest")
    assert [found[topic]["grade"] for topic in ("slots", "sampling")] == ["skipped"] * 2
    for topic in "instructions", "branches", "cycles", "memory", "frontend":
        assert found[topic]["grade"] == "ok", found[topic]
    assert found["module"]["text"].startswith("counted 10"), found


@pytest.mark.machine(lie=["double", "sticky"])
def test_selftest_fails_a_machine_whose_pmu_lies(guest):
    found = checks(guest, "tmactl selftest", 1)
    assert found["instructions"]["grade"] == "ok"
    assert ("branches" in failures(found)) == (guest.spec.lie == "double")
    assert "the module refused" in found["module"]["text"]


@pytest.mark.machine(lie=["double", "sticky"])
def test_perf_stands_in_for_the_module_only_if_its_own_counts_are_right(guest):
    result = guest.run("tmactl report --for 100ms")
    served = result.status == 0, "through perf" in result.stderr
    assert served == (guest.spec.lie == "sticky",) * 2, result


@pytest.mark.machine(cpu="clx", lie="dead")
def test_dead_counters_are_neither_ready_nor_recommended_nor_judged(guest):
    found = checks(guest, "tmactl doctor", 1)
    assert "faulty" in found["counters"]["text"] and "ready" not in found["result"]["text"]
    for command in "start", "report --for 1s":
        result = guest.run(f"tmactl {command}")
        assert result.status == 1 and "check failed" in result.stderr, result
        assert "perf" not in result.stderr
    guest.load(RATES["clx"], cpus=[1])
    row = guest.json("tmactl report --for 1s --cpus 1 --collector perf --format json")["rows"][0]
    assert (row["verdict"], row["bottleneck"]) == ("implausible", None)
    assert "counters are faulty" in guest.run("tmactl run -- true").stderr
    verdict = guest.json("tmactl why --for 1s --cpus 1 --collector perf --format json")["verdict"]
    assert verdict["kind"] == "implausible" and "zero" in verdict["summary"]
