"""Abuse of the module that needs a special kernel or machine. Only `make stress` runs it."""
import errno

import pytest

from protocol import sample, wire
from protocol.client import ON_CPU_0, Client
from protocol.sample import RATES, plan, wrong_rates
from protocol.wire import A, Cmd, PlanA
from stress.checks import assert_counts_rightly, assert_sound
from stress.scale import CPU, DEBUG_KERNELS, KERNELS

pytestmark = pytest.mark.stress
# With or without our module, Linux 7.3 does not reconnect the agent's port after a resume.
REVIVE_PORT = """sleep 2; cd /sys/bus/virtio/drivers/virtio_console; device=$(echo virtio*)
    if grep -q 'host_connected: 0' /sys/kernel/debug/virtio-ports/*; then
        echo $device >unbind; echo $device >bind
    fi"""


@pytest.mark.skipif(not DEBUG_KERNELS, reason="needs the kernel with fault injection")
@pytest.mark.machine(cpu=CPU, kernel=DEBUG_KERNELS)
def test_each_allocation_fails_in_turn(guest):
    guest.check("""cd /sys/kernel/debug; echo 0 | tee failslab/verbose fail_page_alloc/verbose \
        fail*/ignore-gfp-wait fail_page_alloc/ignore-gfp-highmem fail_page_alloc/min-order""")
    client = Client(guest, ON_CPU_0)
    keyed = plan([0, 1], sets=sample.SETS[:1],
                 more=wire.u32(PlanA.BY, wire.BY_CGROUP) + wire.u32(PlanA.KEYS, 2))
    probe = wire.mask(A.CPUS, [1]), wire.events(A.EVENTS, sample.LANES)
    # What to do first, the request to break, and what undoes it.
    cases = [
        ([], (Cmd.PROBE, *probe), []),
        ([], (Cmd.START, keyed, wire.u32(A.HISTORY_S, 1)), [Cmd.STOP]),
        ([(Cmd.START, keyed), (Cmd.PAUSE,)], (Cmd.RESUME,), [Cmd.PAUSE]),
        ([(Cmd.RESUME,)], (Cmd.LEASE, plan([1], sets=sample.SETS[:1])), [Cmd.RELEASE]),
        ([], (Cmd.GET_STATUS,), []), ([], (Cmd.GET_CPUS,), []),
        *(([], (Cmd.GET_COUNTS, part), [])
          for part in (b"", wire.u64(A.FROM, 0), wire.attr(A.BY_KEY))),
    ]
    for first, request, undo in cases:
        for step in first:
            client.call(*step)
        refused = 0
        for nth in range(1, 10_000):
            client.tell(f"f {nth}")
            answer = client.tell(f"e {client.pack(*request)}").split()
            reached = client.tell("f 0") == "1"
            # No answer: netlink had no memory for the request, or for the ack.
            assert not answer or int(answer[0]) in (0, errno.ENOMEM, errno.ENOBUFS), (nth, answer)
            refused += answer[:1] == [str(errno.ENOMEM)]
            if not answer:
                client.job.stop()
                client = Client(guest, ON_CPU_0)
            for cmd in undo:
                client.tell(f"e {client.pack(cmd)}")
            if not reached:
                break
        print(f"{request[0].name}: {nth - 1} allocations, {refused} refusals")
        assert answer[0] == "0" and refused
    client.job.stop()
    assert_sound(guest)


@pytest.mark.machine(cpu=CPU, kernel=KERNELS)
@pytest.mark.parametrize("depth", ["freezer", "core"])
def test_counting_goes_on_after_a_suspend(guest, depth):
    guest.discard()
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([0, 1]))
    guest.check(f"""set -e; echo 1 >/sys/module/suspend/parameters/pm_test_delay
        echo {depth} >/sys/power/pm_test; echo deep >/sys/power/mem_sleep
        echo mem >/sys/power/state; {REVIVE_PORT}""")
    assert guest.check("cat /sys/power/suspend_stats/success") == "1\n"
    assert [cpu[A.CPU_STATE] for cpu in client.cpus().values()] == [wire.COUNTING] * 2
    guest.load(RATES, [1])
    assert_counts_rightly(client)


@pytest.mark.machine(cpu=CPU, kernel=KERNELS[:1], append="nohz_full=1")
def test_a_nohz_full_cpu_counts_without_a_timer(guest):
    guest.load(RATES, [1])
    client = Client(guest, ON_CPU_0)
    for slice_us in 0, 8000:
        client.call(Cmd.START, plan([1], sets=sample.SETS[:1], slice_us=slice_us))
        begun = client.now()
        guest.eventually(client.now, lambda now: now > begun + 2 * 10**9)
        client.call(Cmd.STOP)
        [sums] = client.sums()
        assert wrong_rates(sums) == [] and sums.held_ns > 2 * 10**9


@pytest.mark.machine(cpu=CPU, kernel=KERNELS[:1], counter_bits=32)
@pytest.mark.tolerance
def test_counters_wrap(guest):
    guest.load({0xc4: 1.0, 0xc5: 0.5}, [1])
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1], always=[sample.CYCLES], lanes=[sample.BRANCHES],
                                sets=[[sample.BRANCHES], [sample.MISSES]]))
    [sums] = guest.eventually(client.sums, lambda got: got[0].always[0] > 4 * 2**32)
    assert [got.columns[1] / got.columns[0] for got in sums.sets.values()] == pytest.approx(
        [1.0, 0.5], rel=0.05)
