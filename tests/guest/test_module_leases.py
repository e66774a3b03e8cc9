"""Leases that share the counters, take turns, expire and are recalled, without the tool."""
import dataclasses
import errno

import pytest
from pytest import approx

from protocol import sample, wire
from protocol.client import ON_CPU_0, Client
from protocol.sample import (BRANCHES, CYCLES, INSTRUCTIONS, MISSES, RATES, SLOTS, UNUSED, plan,
                             wrong_rates)
from protocol.wire import A, Cmd, CollectionA, Plan, PlanA
from stress.scale import CPU, DEBUG_KERNELS, KERNELS

pytestmark = pytest.mark.machine(cpu=CPU, kernel=KERNELS, counted_time=True)
SHARE, LEASED, FLUSH, RECALL = map(wire.attr, (A.SHARE, A.LEASED, A.FLUSH, A.RECALL))
HOUR = wire.u32(A.TTL_MS, 3600_000)
BY_CGROUP, BY_PROCESS = (wire.u32(PlanA.BY, by) for by in (wire.BY_CGROUP, wire.BY_PROCESS))
LEASED_SETS = [[MISSES, BRANCHES]]
CYCLES_PER_NS = 2


def leased(cpus, **changes):
    return plan(cpus, lanes=[BRANCHES] * 2, sets=LEASED_SETS, **changes)


def state(client):
    return client.collection(A.LEASE)[CollectionA.STATE]


def grows(client, *parts):
    """Whether CPU 1's always-on counts do, and whether its sets do."""
    def counts():
        sums = client.sums(wire.mask(A.CPUS, [1]), FLUSH, *parts)[0]
        return sums.always[0], sum(one.slices for one in sums.sets.values())
    return [after > before for before, after in zip(counts(), counts())]


@pytest.mark.parametrize("always", [
    (CYCLES, INSTRUCTIONS, SLOTS), (CYCLES, SLOTS, INSTRUCTIONS),
    [dataclasses.replace(event, flags=wire.USER_ONLY) for event in (CYCLES, INSTRUCTIONS)], None,
], ids=["alike", "reordered", "user", "empty"])
def test_under_a_lease_that_shares_sums_keys_and_history_lose_nothing(guest, always):
    [load] = guest.load(RATES, [1]).jobs
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1], more=BY_CGROUP))
    client.call(Cmd.LEASE, leased([1], always=always, more=BY_PROCESS) if always else Plan([1]),
                SHARE)
    client.sums_after(100, 1)
    client.call(Cmd.STOP)

    [total], ran = client.sums(), client.collection()[CollectionA.RUNNING_NS]
    history = client.sums(wire.u64(A.FROM, 0))
    # Under KASAN and lockdep, claiming the counters takes milliseconds.
    limit = 0.04 if guest.spec.kernel in DEBUG_KERNELS else 0.01
    assert total.held_ns == approx(ran, rel=limit)
    assert total.always[0] == approx(CYCLES_PER_NS * ran, rel=limit)
    for parts in [total], client.sums(wire.attr(A.BY_KEY)), history:
        assert [sum(part.always[i] for part in parts) for i in range(3)] == total.always
        assert [sum(part.metrics[i] for part in parts) / total.always[0] for i in range(4)] == (
            approx(sample.FIELDS[:4], abs=0.05))
    assert len(history) == 1 + (always == (CYCLES, INSTRUCTIONS, SLOTS))
    if always:
        [own] = [key for key in client.sums(LEASED, wire.attr(A.BY_KEY)) if key.key_id == load.pid]
        cycles, misses, branches = own.sets[0].columns
        assert [own.always[always.index(event)] / own.always[0] for event in always
                if event.config == 0xc0] == approx([1.5], rel=0.02)
        assert [misses / cycles, branches / cycles] == approx([0.01, 0.25], rel=0.02)


def test_a_lease_with_the_same_sets_takes_no_lane_from_the_sums_or_the_keys(guest):
    guest.load(RATES, [1])
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1], more=BY_CGROUP))
    client.call(Cmd.LEASE, plan([1], weights=[3, 1, 1], always=[CYCLES]), SHARE)
    client.sums_after(100, 1)
    client.call(Cmd.STOP)
    for sums in client.sums()[0], client.sums(wire.attr(A.BY_KEY))[0]:
        assert sum(one.slices for one in sums.sets.values()) == sums.slices
        assert len(sums.sets) == 3 and wrong_rates(sums) == []


def test_a_probe_that_shares_is_granted_the_counters_that_the_module_holds(guest):
    client = Client(guest)
    client.call(Cmd.START, plan([1]))
    probe = wire.mask(A.CPUS, [1]), wire.events(A.EVENTS, [SLOTS, CYCLES, *[BRANCHES] * 8])
    assert client.refusal(Cmd.PROBE, *probe, SHARE).errno == errno.EBUSY
    client.call(Cmd.LEASE, Plan([1]), SHARE)
    assert client.refusal(Cmd.PROBE, *probe).errno == errno.EBUSY
    [reply] = client.call(Cmd.PROBE, *probe, SHARE)
    # The watchdog has the fixed counter for cycles, so ours is one of the eight general ones.
    assert wire.number(dict(wire.attrs(reply))[A.GRANTED]) == 0b0111111111


def test_the_kept_set_gets_the_turns_of_the_sets_that_have_its_event(guest):
    guest.load(RATES, [1])
    client = Client(guest, ON_CPU_0)
    sets = [[MISSES, BRANCHES], [MISSES, UNUSED], [UNUSED, BRANCHES]]
    keeping = plan([1], lanes=[BRANCHES] * 2, sets=sets, weights=[1, 3, 0],
                   more=wire.attr(PlanA.KEPT))
    for wrong in sets[2:], sets[::-1]:
        refused = dataclasses.replace(keeping, sets=wrong, weights=())
        assert "kept" in client.refusal(Cmd.START, refused).sentence
    client.call(Cmd.START, keeping)
    before = client.sums_after(20, 1)
    client.call(Cmd.LEASE, leased([1]), SHARE)
    after = client.sums_after(100, 1)
    assert 2 not in before.sets and wrong_rates(after, sets) == []
    assert after.sets[2].slices == approx((after.slices - before.slices) / 4, rel=0.2)


def test_history_keeps_the_cycles_of_leases_whose_plans_are_forgotten(guest):
    guest.load(RATES, [1])
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1]))
    for _ in range(70):
        client.call(Cmd.LEASE, leased([1]), SHARE)
    client.call(Cmd.STOP)
    assert sum(part.always[0] for part in client.sums(wire.u64(A.FROM, 0))) == (
        client.sums()[0].always[0])


def test_a_second_lease_waits_its_turn_and_then_borrows_the_lanes_of_the_first(guest):
    first, second, third = Client(guest), Client(guest), Client(guest)
    first.call(Cmd.LEASE, plan([1]), SHARE, HOUR)
    assert second.refusal(Cmd.LEASE, leased([1]), SHARE, HOUR).errno == errno.EAGAIN
    assert second.refusal(Cmd.LEASE, leased([0])).errno == errno.EAGAIN
    third.call(Cmd.LEASE, Plan([0]), SHARE, HOUR)
    guest.check("sleep 10")
    assert second.refusal(Cmd.LEASE, leased([0]), SHARE, HOUR).errno == errno.EAGAIN
    second.call(Cmd.LEASE, leased([1]), SHARE, HOUR)
    assert (grows(first, LEASED), grows(second, LEASED)) == ([True, False], [True, True])
    assert first.refusal(Cmd.LEASE, plan([1]), SHARE, HOUR).errno == errno.EAGAIN
    assert first.collection(A.LEASE)[CollectionA.PID] == first.job.pid
    assert first.collection(A.OTHER_LEASE)[CollectionA.PID] == second.job.pid
    second.job.stop()
    assert grows(first, LEASED) == [True, True]


def test_a_lease_expires_and_is_renewed_and_recalled(guest):
    holder, other = Client(guest), Client(guest)
    other.call(Cmd.START, plan([1]))
    assert holder.refusal(Cmd.RENEW).errno == errno.ENOENT
    assert holder.refusal(Cmd.LEASE, leased([1]), wire.u32(A.TTL_MS, 0)).errno == errno.EINVAL
    holder.call(Cmd.LEASE, leased([1]), wire.u32(A.TTL_MS, 100))
    guest.check("sleep 0.2")
    assert state(holder) == wire.PAUSED and grows(other) == [True, True]
    ran = holder.collection(A.LEASE)[CollectionA.RUNNING_NS]

    other.call(Cmd.LEASE, Plan([1]))
    holder.call(Cmd.RENEW)
    assert holder.collection(A.LEASE)[CollectionA.RUNNING_NS] == ran
    other.call(Cmd.RELEASE)
    holder.call(Cmd.RENEW)
    assert holder.collection(A.LEASE)[CollectionA.RUNNING_NS] > ran

    holder.call(Cmd.LEASE, leased([1]))
    other.call(Cmd.PAUSE)
    assert state(holder) == wire.RUNNING
    other.call(Cmd.PAUSE, RECALL)
    assert state(holder) == wire.STOPPED and holder.sums(LEASED)[0].always[0] > 0
    assert other.probe([1], sample.EVERYTHING) == [sample.ALL_GRANTED]
    assert other.refusal(Cmd.PAUSE, RECALL).errno == errno.EALREADY
    assert holder.refusal(Cmd.LEASE, leased([1])).errno == errno.ECANCELED
    holder.call(Cmd.RELEASE)
    holder.call(Cmd.LEASE, leased([1]))


def test_leases_that_have_expired_make_room_for_a_ninth(guest):
    clients = [Client(guest) for _ in range(9)]
    for client in clients:
        client.call(Cmd.LEASE, Plan([1]), wire.u32(A.TTL_MS, 100))
        guest.check("sleep 0.2")
    assert clients[0].refusal(Cmd.RELEASE).errno == errno.ENOENT
    assert [state(client) for client in clients[1:]] == [wire.PAUSED] * 8
