# SPDX-License-Identifier: GPL-2.0
"""start --by: who the counts belong to, as the tool names, selects and adds them."""

import pytest

from collect.client import Driver, rates_of
from machine.harness import format_rates

SLOTS = (0x400, 0)
LEVEL_1 = [(0x8000, 0), (0x8100, 0), (0x8200, 0), (0x8300, 0)]
SHARES = {"/shop/web": [0.6, 0.05, 0.25, 0.1], "/shop/db": [0.1, 0.15, 0.05, 0.7]}


def start_in(guest, cgroup, rates):
    file = guest.write(cgroup.replace("/", "_"), format_rates(rates))
    folder = f"/sys/fs/cgroup{cgroup}"
    job = guest.start(f"mkdir -p {folder}; echo $$ >{folder}/cgroup.procs;"
                      f" exec taskset -c 1 pmu-load --announce {file} 3600")
    job.wait_for("counting")
    return job


def share_a_cpu(guest):
    return {cgroup: start_in(guest, cgroup, {SLOTS: 6, **{code: 6 * share for code, share
                                                          in zip(LEVEL_1, shares)}})
            for cgroup, shares in SHARES.items()}


def named(counts):
    return {source["name"]: source for source in counts["sources"] if source["name"]}


def counted(names):
    return lambda counts: all(named(counts).get(name, {}).get("weight", 0) > 5e8 for name in names)


# A stall of the host in a context switch would give one load's counts to the other.
@pytest.mark.machine(counted_time=True)
@pytest.mark.parametrize("by", ["cgroup", "process"])
def test_two_loads_on_one_cpu_each_get_their_own_level_1_and_all_add_up(guest, by):
    jobs, driver = share_a_cpu(guest), Driver(guest)
    names = {cgroup if by == "cgroup" else f"pmu-load/{job.pid}": SHARES[cgroup]
             for cgroup, job in jobs.items()}
    guest.check(f"tmactl start --by {by} --user")
    driver.until(f"standing --by {by}", counted(names))
    guest.check("tmactl stop")
    counts = driver.call(f"standing --by {by}")
    for name, shares in names.items():
        rates = rates_of(named(counts)[name])
        assert [rates[code] / rates[SLOTS] for code in LEVEL_1] == pytest.approx(shares, abs=0.01)
    assert sum(source["weight"] for source in named(counts).values()) == sum(
        source["weight"] for source in counts["sources"] if source["cpu"] >= 0)
    assert guest.json("tmactl status --format json")["plans"][0]["by"] == by


def test_a_cgroup_is_selected_with_its_descendants_even_after_it_is_gone(guest):
    jobs, driver = share_a_cpu(guest), Driver(guest)
    start_in(guest, "/shopping", {})
    guest.check("tmactl start --by cgroup")
    keys = "standing --by cgroup"
    driver.until(keys, lambda counts: named(counts).keys() >= {*SHARES, "/shopping"})
    jobs["/shop/db"].stop()
    guest.wait_until("rmdir /sys/fs/cgroup/shop/db")
    for path in "/shop", "shop/", "/sys/fs/cgroup/shop":
        assert {s["name"] for s in driver.call(f"{keys} --cgroup {path}")["sources"]} == {*SHARES}
    assert "nothing has been counted" in driver.ask(f"{keys} --cgroup /sho")["error"]
    assert "--by process" in driver.ask("standing --by process --pid 1")["remedy"]


def test_a_full_table_shows_as_other_with_a_note(guest):
    driver = Driver(guest)
    guest.check("tmactl start --by process --keys 2; for i in 1 2 3 4 5; do /bin/true; done")
    counts = driver.until("standing --by process", lambda counts: "other" in named(counts))
    assert len(named(counts)) <= 3 and "found the table full" in counts["notes"][0]
    assert "the table has been full" in guest.check("tmactl status")
    assert "table is full" in driver.ask("standing --by process --pid 4000000")["remedy"]
    guest.check("tmactl stop; tmactl start")
    assert "--by cgroup" in driver.ask("standing --by cgroup")["remedy"]


def test_a_lease_can_be_split_too(guest):
    share_a_cpu(guest)
    driver = Driver(guest)
    assert "only the module" in driver.ask("open --by cgroup --collector perf")["error"]
    driver.call("open --by cgroup")
    driver.until("total", lambda counts: named(counts).keys() >= SHARES.keys())


def test_a_process_that_calls_exec_between_two_intervals_is_counted_once(guest):
    job = guest.start(["taskset", "-c", "1", "sh", "-c",
                       "i=0; until [ -e /run/test/go ]; do i=$((i+1)); done; exec cat"])
    driver = Driver(guest)
    driver.call("open --by process --cpus 1")
    driver.until("total", counted([f"sh/{job.pid}"]))
    guest.check("touch /run/test/go")
    job.send("now cat\n")
    job.wait_for("now cat")
    counts = driver.call("delta")
    cpu = next(source["weight"] for source in counts["sources"] if source["cpu"] == 1)
    assert f"sh/{job.pid}" not in named(counts)
    assert 0 < named(counts)[f"cat/{job.pid}"]["weight"] <= cpu
