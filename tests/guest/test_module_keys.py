"""The module's sums for each cgroup or process, read without the tool."""
import pytest

from protocol import sample, wire
from protocol.client import ON_CPU_0, Client
from protocol.sample import RATES, plan, wrong_rates
from protocol.wire import A, Cmd, CollectionA, PlanA
from stress.scale import CPU, DEBUG_KERNELS, KERNELS, amount

# On real time, a stall of the host in a context switch gives one load's counts to the other.
pytestmark = pytest.mark.machine(cpu=CPU, kernel=KERNELS, counted_time=True)
OTHER_FIELDS = (3.6, 0.6, 0.6, 1.2)
OTHER_RATES = {(0xc0, 0): 3.0, (0x400, 0): 6.0,
               **{(0x8000 + 0x100 * i, 0): rate for i, rate in enumerate(OTHER_FIELDS)}}


def keyed(cpus, by, keys=64, reuse=False):
    return plan(cpus, more=wire.u32(PlanA.BY, by) + wire.u32(PlanA.KEYS, keys)
                + wire.attr(PlanA.REUSE_KEYS) * reuse)


def enter(guest, pid, path):
    guest.check(f"mkdir -p /sys/fs/cgroup{path} && echo {pid} >/sys/fs/cgroup{path}/cgroup.procs")


def assert_keys_add_up(client):
    keys, cpus = client.sums(wire.attr(A.BY_KEY)), client.sums()
    for column in range(3):
        assert sum(key.always[column] for key in keys) == sum(cpu.always[column] for cpu in cpus)
    return keys


@pytest.mark.parametrize("by", [wire.BY_CGROUP, wire.BY_PROCESS], ids=["cgroup", "process"])
def test_two_loads_on_one_cpu_each_get_their_own_counts(guest, by):
    [first], [second] = guest.load(RATES, [1]).jobs, guest.load(OTHER_RATES, [1]).jobs
    enter(guest, first.pid, "/one")
    enter(guest, second.pid, "/pod/two")
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, keyed([1], by))
    client.sums_after(150, 1)
    client.call(Cmd.STOP)

    keys = assert_keys_add_up(client)
    if by == wire.BY_CGROUP:
        one, two = ({key.name: key for key in keys}[name] for name in (b"/one", b"/pod/two"))
    else:
        one, two = ({key.key_id: key for key in keys}[job.pid] for job in (first, second))
        assert one.name == two.name == b"pmu-load"
    assert wrong_rates(one) == []
    for key, fields in (one, sample.FIELDS[:4]), (two, OTHER_FIELDS):
        assert [slots / key.always[2] for slots in key.metrics[:4]] == pytest.approx(
            [rate / 6 for rate in fields], abs=0.01)


def test_cgroups_that_are_gone_keep_their_names_and_overflow_goes_to_key_0(guest):
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, keyed([0, 1], wire.BY_CGROUP, keys=4))
    guest.check("""cd /sys/fs/cgroup; for name in a b c d e; do
        mkdir $name; sh -c "echo 0 >$name/cgroup.procs; sleep 0.01; sleep 0.01"; rmdir $name
    done""")
    client.call(Cmd.STOP)

    assert [key.name for key in assert_keys_add_up(client)] == [None, b"/", b"/a", b"/b", b"/c"]


def test_processes_that_are_gone_have_the_name_that_they_ended_with(guest):
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, keyed([0, 1], wire.BY_PROCESS, keys=256))
    pids = guest.check("for i in $(seq 40); do sleep 0.01 & echo $!; done; wait").split()
    client.call(Cmd.STOP)

    names = {key.key_id: key.name for key in assert_keys_add_up(client)}
    assert [names.get(int(pid)) for pid in pids] == [b"sleep"] * 40
    assert names[0] == b"idle"


@pytest.mark.parametrize("by", [wire.BY_CGROUP, wire.BY_PROCESS], ids=["cgroup", "process"])
def test_the_ended_make_room_and_the_living_and_the_totals_stay(guest, by):
    count, room = amount(1000, 100_000), amount(512, 4096)
    if guest.spec.kernel in DEBUG_KERNELS:  # on which each cgroup takes a second
        count, room = 100, 96
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, keyed([0, 1], by, room, reuse=True))
    early, heavy = guest.start("exec cat"), guest.load(RATES, [1]).jobs[0]
    enter(guest, early.pid, "/early")
    enter(guest, heavy.pid, "/heavy")
    early.send("x\n")
    client.sums_after(50, 1)
    heavy.stop()
    guest.check(f"cd /sys/fs/cgroup; rmdir heavy; $OLDPWD/build/programs/churn {count} .",
                timeout=10 * count)
    late = guest.start("mkdir /sys/fs/cgroup/late; echo 0 >/sys/fs/cgroup/late/cgroup.procs;"
                       " sleep 0.01; echo here; exec cat")
    late.wait_for("here")
    client.call(Cmd.STOP)

    keys, status = assert_keys_add_up(client), client.collection()
    ended = {key.name if by == wire.BY_CGROUP else key.key_id: key.ended for key in keys}
    names = (b"/early", b"/heavy", b"/late") if by == wire.BY_CGROUP else (
        early.pid, heavy.pid, late.pid)
    assert [ended.get(name) for name in names] == [False, True, False]
    assert status[CollectionA.KEYS_REFUSED] == 0
    assert status[CollectionA.KEYS_EVICTED] + status[CollectionA.KEYS_USED] >= count
    # The products of the evicted are there too: a sum of squares is at least the mean's.
    cycles = keys[0].sets[0]
    assert cycles.products[0] * cycles.slices >= cycles.columns[0] ** 2 > 0
    guest.wait_until("grep -x 'nr_dying_descendants 0' /sys/fs/cgroup/cgroup.stat")


def test_an_ended_key_stays_until_it_has_been_read_and_a_reused_pid_is_another_key(guest):
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([0, 1], slice_us=10**6, more=wire.u32(PlanA.BY, wire.BY_PROCESS)
                                + wire.attr(PlanA.REUSE_KEYS)))

    def sweep_after(command):
        guest.check(command)
        client.sums(wire.attr(A.FLUSH))
        guest.check("sleep 0.1")

    def births():
        return {key.born for key in client.sums(wire.attr(A.BY_KEY)) if key.key_id == 9001}

    sweep_after("for i in 1 2; do echo 9000 >/proc/sys/kernel/ns_last_pid; sleep 2.5; done; :")
    sweep_after("sleep 5")  # by now a sweep is due, whenever the last one was
    sweep_after("sleep 310")
    assert len(births()) == 2
    sweep_after("sleep 5")
    assert births() == set()
