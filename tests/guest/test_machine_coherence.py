# SPDX-License-Identifier: GPL-2.0
"""With --coherence, ordinary programs show the bottlenecks that they have on real processors."""

import collections
import signal

import pytest

from machine.perf import count, per_cycle

CLX = pytest.mark.machine(cpu="clx", smp="2,sockets=2", coherence=True)
pytestmark = pytest.mark.machine(coherence=True)

LEVEL_1 = ["retiring", "bad-spec", "fe-bound", "be-bound"]


def start(guest, pattern, cpus):
    """Returns perf's target, and the command that lets the pattern run for a moment."""
    job = guest.start(["patterns", pattern, *cpus])
    job.wait_for("ready\n" * len(cpus))
    job.kill(signal.SIGSTOP)
    return f"-p {job.pid}", f"kill -CONT {job.pid}; sleep 0.5; kill -STOP {job.pid}"


@pytest.mark.parametrize("pattern, cpus, largest", [
    ("share", [0, 1], "be-bound"),
    ("pad", [0, 1], "retiring"),
    ("coins", [1], "bad-spec"),
    ("code", [1], "fe-bound"),
])
def test_most_slots_go_where_the_program_loses_them(guest, pattern, cpus, largest):
    slots, *fields = count(guest, ["slots", *(f"topdown-{name}" for name in LEVEL_1)],
                           *start(guest, pattern, cpus), "u")
    assert sum(fields) == pytest.approx(slots, rel=0.02)
    assert LEVEL_1[fields.index(max(fields))] == largest


def test_a_large_working_set_waits_for_memory(guest):
    [l3_miss_stalls] = per_cycle(guest, ["r9000947"], *start(guest, "scatter", [1]), "u")
    assert l3_miss_stalls > 0.4


def test_floating_point_events_count_real_instructions(guest):
    rounds, scalar_double, packed_single, packed_double = count(
        guest, ["branches", "r01c7", "r08c7", "r04c7"], *start(guest, "float", [1]), "u")
    assert [scalar_double / rounds, packed_single / rounds, packed_double] == pytest.approx(
        [1, 2, 0], rel=0.01)


@CLX
def test_a_lock_shared_across_sockets_bounces_between_them(guest):
    local, remote, locks = per_cycle(guest, ["r04d2", "r04d3", "r21d0"],
                                     *start(guest, "lock", [0, 1]), "u")
    assert local == 0
    # Intel's formula takes each for 180 cycles.
    assert 180 * remote > 0.05
    assert locks >= remote


@pytest.mark.machine(coherence=True)
@CLX
def test_samples_have_exact_addresses_and_branch_records(guest):
    target, command = start(guest, "share", [0, 1])
    snoop = "0xd3" if guest.spec.cpu == "clx" else "0xd2"
    guest.check(["perf", "record", "-o", "/run/test/data", "--no-bpf-event", "--synth=no", "-NBdb",
                 "-c", "5000", "-e", f"cpu/event={snoop},umask=4/upp", *target.split(),
                 "--", "sh", "-c", command])
    samples = [line.split() for line in
               guest.check("perf script -i /run/test/data -F addr,ip,brstack").splitlines()]
    symbols = {name: (int(address, 16), int(size, 16)) for address, size, _, name in map(
        str.split, guest.check("nm -S $(which patterns) | grep -wE 'neighbours|share_line'")
        .splitlines())}
    data, (code, length) = symbols["neighbours"][0], symbols["share_line"]

    # The threads may still be printing that they are ready, and share stdout's lock for that.
    in_loop = [sample for sample in samples if code <= int(sample[1], 16) < code + length]
    assert len(in_loop) > 0.9 * len(samples)
    assert {int(sample[0], 16) for sample in in_loop} == {data, data + 8}
    [ip] = {int(sample[1], 16) for sample in in_loop}
    branches = collections.Counter(entry.split("/")[1] for s in samples for entry in s[2:])
    assert code <= int(branches.most_common(1)[0][0], 16) <= ip
