# SPDX-License-Identifier: GPL-2.0
"""CPUs without slot events: Zen 3's estimates, and what is left of a CPU that has no model."""

import json
import re

import pytest
from pytest import approx

from live.terminal import Terminal
from machine.harness import SCRATCH, format_rates
from oracle import steady

UNKNOWN = pytest.mark.machine(cpu="unknown")
# Reference cycles tick at 0.8 a cycle, and the machine's TSC at 2 GHz.
RATES = {0xc0: 1.5, 0x300: 0.8}
VITALS = approx({"ipc": 1.5, "frequency": 2.5}, rel=0.03)
ON_ONE = "--cpus 1 --user"


def assert_vitals_without_a_verdict(report):
    [row] = report["rows"]
    assert (row["verdict"], row["bottleneck"], row["metrics"]) == ("no_model", None, {})
    assert {name: row["info"][name]["value"] for name in ("ipc", "frequency")} == VITALS
    assert "no model for this CPU" in json.dumps(report)


@pytest.mark.machine(cpu="zen3")
def test_zen_3_gives_the_estimates_worked_out_on_paper(guest):
    rates = {
        0x00c0: 1.1,
        0x00c1: 1.2,  # retired operations, of six a cycle
        0x00a9: 0.12,  # cycles with nothing to dispatch
        0x00c3: 0.005,  # mispredicts, at 13 cycles
        0x1007fae: 0.45, 0x1003faf: 0.3,  # cycles without room in the queues, and the schedulers
    }
    expected = dict(tma_frontend_bound=12, tma_bad_speculation=6.5, tma_backend_bound=45,
                    tma_retiring=20, ipc=1.1)
    with steady.load(guest, rates, smt=False) as cpus:
        steady.measure(guest, steady.options(guest, cpus), expected)
        words = f"tmactl report --for 2s --collector perf --cpus {cpus} --user"
        [row] = guest.json(f"{words} --format json")["rows"]
        text = " ".join(guest.check(words).split())
    assert (row["verdict"], row["bottleneck"]) == ("bottleneck", "tma_backend_bound")
    assert {node["unit"] for node in row["metrics"].values()} == {"cycles_estimate",
                                                                  "slots_estimate"}
    assert "at an estimated 45%" in text and "counts no pipeline slots" in text


@UNKNOWN
@pytest.mark.sanitised
def test_without_a_model_the_standing_collection_gives_the_vitals(guest):
    guest.load(RATES, [1])
    guest.check(f"tmactl start {ON_ONE} && sleep 2")
    assert "running" in guest.check("tmactl status")
    assert_vitals_without_a_verdict(guest.json("tmactl report --format json"))
    text = guest.check("tmactl report --all")
    assert "No verdict: without a model of this CPU" in text and "GHz" in text
    assert re.search(r"cpu1 .* no model", guest.check("tmactl report --per cpu"))
    assert "without a model of this CPU" in guest.check("tmactl report --format html")
    assert ",ipc," in guest.check("tmactl report --format csv")
    [ipc] = re.findall(r'^tma_derived.*"ipc".* (\S+)$', guest.check("tmactl export"), re.M)
    assert float(ipc) == approx(1.5, rel=0.03)
    Terminal(guest.check, f"{SCRATCH}/tmux", "tmactl top").shows(r"cpu1 +\d+% 1\.[45].*no model")


@UNKNOWN
@pytest.mark.sanitised
def test_without_a_model_loads_are_measured_recorded_and_compared(guest):
    for name, ipc in ("a", 1.5), ("b", 0.5):
        with guest.load({**RATES, 0xc0: ipc}, [1]):
            guest.check(f"tmactl record -o {SCRATCH}/{name}.tma --for 2s {ON_ONE}")
    assert_vitals_without_a_verdict(guest.json(f"tmactl report {SCRATCH}/a.tma --format json"))
    compare = f"tmactl diff {SCRATCH}/a.tma {SCRATCH}/b.tma"
    text = guest.check(compare)
    assert re.search(r"ipc +1\.[45]\d* +0\.[45]", text) and "no model" in text, text
    assert "ipc" in guest.check(f"{compare} --format html")
    assert "ipc" in guest.check(f"{compare} --format json")
    load = guest.write("rates", format_rates(RATES))
    for collector in "module", "perf":
        done = guest.run(f"tmactl run --collector {collector} --user --format json -- "
                         f"pmu-load {load} 2")
        assert done.status == 0, done
        assert_vitals_without_a_verdict(json.loads(done.stderr[done.stderr.index("{"):]))


@UNKNOWN
def test_without_a_model_the_other_commands_say_what_they_can(guest):
    guest.load(RATES, [1])
    text = " ".join(guest.check("tmactl why --for 3s --cpus 1").split())
    assert "Without a model of this CPU" in text and "GHz" in text, text
    assert guest.json("tmactl why --for 2s --cpus 1 --format json")["verdict"]["kind"] == "busy"
    assert "pmu-load" in guest.check("tmactl profile --for 2s --cpus 1")
    checks = guest.json("tmactl doctor --format json")["checks"]
    assert checks["cpu"]["grade"] == "warning"
    result = guest.run("tmactl start --focus l3_bound")
    assert result.status == 1 and "no model for this CPU" in result.stderr, result
