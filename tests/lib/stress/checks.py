# SPDX-License-Identifier: GPL-2.0
"""What must hold after any amount of abuse."""
from machine.harness import Guest
from protocol import sample, wire
from protocol.client import ON_CPU_0, Client
from protocol.wire import A, Cmd

KMEMLEAK = "/sys/kernel/debug/kmemleak"


def assert_counts_rightly(client: Client) -> None:
    """From now on, on CPU 1, which runs the sample's load and plan."""
    client.sums_after(2, 1)
    since = wire.u64(A.FROM, client.now())
    client.sums_after(60, 1)
    assert sample.wrong_rates(client.sums(since, wire.mask(A.CPUS, [1]))[0]) == []


def assert_sound(guest: Guest) -> None:
    """The module can be stopped, holds nothing then, counts rightly anew, and has lost nothing."""
    client = Client(guest, ON_CPU_0)
    client.tell(f"e {client.pack(Cmd.STOP)}")
    assert client.collection(A.LEASE) == {}
    assert client.probe([0, 1], sample.EVERYTHING) == [sample.ALL_GRANTED] * 2
    with guest.load(sample.RATES, [1]):
        client.call(Cmd.START, sample.plan([1]))
        assert_counts_rightly(client)
    if guest.run(["test", "-e", KMEMLEAK]).status == 0:
        # Before the unload, which would take the module's names out of a leak's backtrace. The
        # first scan only takes checksums, and objects younger than 5 s are not reported.
        client.call(Cmd.STOP)
        leaks = guest.check(f"echo scan >{KMEMLEAK}; sleep 5; echo scan >{KMEMLEAK}; "
                            f"cat {KMEMLEAK}; echo clear >{KMEMLEAK}", timeout=1800)
        assert "[tma]" not in leaks, leaks
