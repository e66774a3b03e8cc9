"""The module's sums and history, read without the tool, against the rates of a known load."""
import errno

import pytest

from protocol import sample, wire
from protocol.client import ON_CPU_0, Client, Refusal, replies
from protocol.sample import RATES, plan, wrong_rates
from protocol.wire import A, Cmd, CollectionA, PlanA
from stress.checks import assert_counts_rightly
from stress.scale import CPU, KERNELS

pytestmark = pytest.mark.machine(cpu=CPU, kernel=KERNELS)
SECOND = 10**9


@pytest.fixture
def client(guest):
    """On CPU 0, beside a load on CPU 1."""
    guest.load(RATES, [1])
    return Client(guest, ON_CPU_0)


@pytest.mark.tolerance
def test_each_set_counts_its_own_events_in_its_share_of_the_slices(client):
    client.call(Cmd.START, plan([1], weights=[1, 1, 4]))
    sums = client.sums_after(120, 1)

    assert wrong_rates(sums) == []
    assert sums.dropped == 0
    rounds = sums.slices / 6
    assert [sums.sets[i].slices for i in range(3)] == pytest.approx(
        [rounds, rounds, 4 * rounds], abs=2)
    assert sum(got.columns[0] for got in sums.sets.values()) == sums.always[0]
    assert [slots / sums.always[2] for slots in sums.metrics] == pytest.approx(
        [rate / 6 for rate in sample.FIELDS], abs=1 / 255)


def test_products_are_those_of_the_columns_and_pass_64_bits(guest):
    guest.load({0xc4: 4.0, 0xc5: 2.0}, [1])
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1], lanes=[sample.BRANCHES] * 2, slice_us=0,
                                sets=[[sample.BRANCHES, sample.MISSES]]))
    begun = client.now()
    guest.eventually(client.now, lambda now: now > begun + SECOND)
    [one] = client.sums()[0].sets.values()

    cycles, branches, misses = one.columns
    assert one.slices == 1 and branches**2 > 2**64
    assert one.products == [cycles**2, cycles * branches, branches**2,
                            cycles * misses, branches * misses, misses**2]


def test_windows_of_history_add_up_to_the_running_sums(client):
    client.call(Cmd.START, plan([1]))
    client.sums_after(100, 1)
    client.call(Cmd.STOP)
    [total] = client.sums()
    windows = client.sums(wire.u64(A.FROM, 0), wire.u64(A.STEP, SECOND // 5))

    assert len(windows) > 3
    assert all(window.start % (SECOND // 5) == 0 for window in windows)
    assert sum(window.slices for window in windows) == total.slices
    assert sum(window.held_ns for window in windows) == pytest.approx(total.held_ns, rel=1e-3)
    # Packing loses the low bits of a slice so long that a count passes 32 bits.
    assert sum(window.always[1] for window in windows) == pytest.approx(total.always[1], rel=1e-6)
    [whole] = client.sums(wire.u64(A.FROM, 0))
    for index, got in total.sets.items():
        assert whole.sets[index].products == pytest.approx(got.products, rel=1e-4)


@pytest.mark.tolerance
def test_a_slice_across_an_edge_is_divided_there_on_request(client):
    step = 110_000_000  # no multiple of the slice
    client.call(Cmd.START, plan([1], slice_us=24000))
    client.sums_after(50, 1)
    client.call(Cmd.STOP)
    [total] = client.sums()
    asked = wire.u64(A.FROM, 0), wire.u64(A.STEP, step)
    whole, divided = client.sums(*asked), client.sums(*asked, wire.attr(A.DIVIDE))

    def exact(windows):
        return sum(abs(window.held_ns - step) < step / 100 for window in windows)

    assert exact(divided) > len(divided) / 2 > exact(whole)
    assert sum(window.slices for window in divided) == total.slices
    for counter, count in enumerate(total.always):
        assert sum(window.always[counter] for window in divided) == pytest.approx(count, rel=1e-6)


@pytest.mark.tolerance
def test_history_wraps_and_keeps_the_newest(client):
    client.call(Cmd.START, plan([1]), wire.u32(A.HISTORY_S, 1))
    total = client.sums_after(200, 1)
    client.call(Cmd.STOP)
    [kept] = client.sums(wire.u64(A.FROM, 0))

    assert 125 <= kept.slices <= 127 < total.slices
    assert wrong_rates(kept) == []
    assert client.cpus()[1][A.FROM] > client.collection()[CollectionA.STARTED] + SECOND // 4


@pytest.mark.tolerance
def test_an_idle_cpu_has_time_but_few_swaps(guest):
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1], slice_us=24000,
                                always=[wire.Event(0x3c, flags=wire.USER_ONLY)]))
    begun = client.now()
    guest.eventually(client.now, lambda now: now > begun + 2 * SECOND)
    [sums] = client.sums()
    [window] = client.sums(wire.u64(A.FROM, begun), wire.u64(A.TO, begun + SECOND))

    assert sums.held_ns > 1.5 * SECOND and sums.slices < 10
    assert window.held_ns == pytest.approx(SECOND, rel=0.25)


def test_a_pause_hands_every_counter_back_and_keeps_the_sums(client):
    client.call(Cmd.START, plan([1]))
    client.sums_after(10, 1)
    client.call(Cmd.PAUSE)
    [paused] = client.sums()

    assert client.probe([1], sample.EVERYTHING) == [sample.ALL_GRANTED]
    assert client.sums() == [paused]
    assert client.refusal(Cmd.PAUSE).errno == errno.EALREADY
    assert client.refusal(Cmd.START, plan([0])).errno == errno.EEXIST
    client.call(Cmd.RESUME)
    resumed = client.sums_after(60, 1)
    assert resumed.slices >= paused.slices + 60 and wrong_rates(resumed) == []


def test_a_lease_runs_until_its_process_is_killed_and_shows_in_history(guest, client):
    client.call(Cmd.START, plan([0, 1]))
    standing = client.collection()[CollectionA.PLAN_IDS]
    borrower = Client(guest, ON_CPU_0)
    borrower.call(Cmd.LEASE, plan([1], sets=sample.SETS[1:2]))
    leased = client.collection(A.LEASE)[CollectionA.PLAN_IDS]
    before = client.sums()[1]

    assert wrong_rates(borrower.sums_after(40, 1, wire.attr(A.LEASED)), sample.SETS[1:2]) == []
    assert client.sums()[1] == before
    assert {cpu: got[A.PLAN_ID] for cpu, got in client.cpus().items()} == {0: standing, 1: leased}
    assert client.refusal(Cmd.LEASE, plan([0])).errno == errno.EAGAIN
    assert client.refusal(Cmd.RELEASE).errno == errno.ENOENT

    borrower.job.stop()
    assert client.collection(A.LEASE) == {}
    assert wrong_rates(client.sums_after(60, 1)) == []
    by_plan = {sums.plan: sums for sums in client.sums(wire.u64(A.FROM, 0)) if sums.cpu == 1}
    assert by_plan.keys() == {standing, leased}
    assert wrong_rates(by_plan[leased], sample.SETS[1:2]) == []
    assert client.call(Cmd.GET_PLAN, wire.u32(A.PLAN_ID, leased))


def test_an_empty_lease_frees_the_counters(client):
    client.call(Cmd.START, plan([1]))
    assert client.refusal(Cmd.PROBE, wire.mask(A.CPUS, [1]),
                          wire.events(A.EVENTS, [sample.CYCLES])).errno == errno.EBUSY
    client.call(Cmd.LEASE, wire.Plan([1]))
    assert client.probe([1], sample.EVERYTHING) == [sample.ALL_GRANTED]
    client.call(Cmd.RELEASE)
    assert client.cpus()[1][A.CPU_STATE] == wire.COUNTING


def test_the_largest_plan_comes_back_as_sent_and_its_sums_span_messages(client):
    sets = [[sample.L1_HIT, sample.L2_HIT, sample.MISSES, sample.BRANCHES]] * 254
    sent = plan([1], sets=sets, slice_us=1000, more=wire.attr(PlanA.NOTE, b"n" * 16384))
    client.call(Cmd.START, sent, wire.u32(A.HISTORY_S, 0))
    sums = client.sums_after(254, 1)

    assert len(client.call(Cmd.GET_COUNTS)) > 1
    assert sorted(sums.sets) == list(range(254))
    assert sum(got.slices for got in sums.sets.values()) == sums.slices
    [reply] = client.call(Cmd.GET_PLAN, wire.u32(A.PLAN_ID, sums.plan))
    assert dict(wire.attrs(reply))[A.PLAN] == sent.pack()[4:]


def test_a_reader_that_stalls_blocks_nobody_and_learns_that_it_is_stale(guest, client):
    client.call(Cmd.START, plan([1], sets=[sample.SETS[0]] * 254, slice_us=1000))
    client.sums_after(254, 1)
    reader = Client(guest)
    reader.tell(f"s {reader.pack(Cmd.GET_COUNTS)}")

    client.call(Cmd.STOP)
    client.call(Cmd.START, plan([1]))
    assert guest.run("rmmod tma").status != 0
    with pytest.raises(Refusal) as stale:
        replies(bytes.fromhex(reader.tell("r")))
    assert stale.value.errno == errno.ESTALE


def test_a_cpu_is_followed_offline_and_back(guest):
    client = Client(guest, ON_CPU_0)
    guest.check("echo 0 >/sys/devices/system/cpu/cpu1/online")
    client.call(Cmd.START, plan([0, 1]))
    for _ in range(2):
        assert client.cpus()[1][A.CPU_STATE] == wire.OFFLINE
        guest.check("echo 1 >/sys/devices/system/cpu/cpu1/online")
        with guest.load(RATES, [1]):
            assert_counts_rightly(client)
        guest.check("echo 0 >/sys/devices/system/cpu/cpu1/online")


def test_counters_lost_to_a_neighbour_are_claimed_again(guest, client):
    client.call(Cmd.START, plan([1]))
    client.call(Cmd.LEASE, wire.Plan([1]))
    neighbour = guest.start("exec taskset -c 0 perf stat -C 1 -e cpu/config=0x400/D -I 100")
    neighbour.wait_for("config=0x400")
    client.call(Cmd.RELEASE)
    assert client.cpus()[1][A.CPU_STATE] == wire.WAITING

    neighbour.stop()
    guest.eventually(lambda: client.cpus()[1][A.CPU_STATE] == wire.COUNTING)
    assert wrong_rates(client.sums_after(60, 1)) == []


def test_unloading_while_collecting_frees_the_counters(guest, client):
    client.call(Cmd.START, plan([0, 1]))
    client.call(Cmd.LEASE, plan([1]))
    guest.check("rmmod tma && modprobe tma")
    assert Client(guest).probe([0, 1], sample.EVERYTHING) == [sample.ALL_GRANTED] * 2
