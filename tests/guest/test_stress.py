"""Abuse of the module: short and seeded in `make test`, at full length in `make stress`."""
import collections
import errno
import random
import signal

import pytest

from protocol import sample, wire
from protocol.client import ON_CPU_0, Client
from protocol.sample import RATES, plan
from protocol.wire import A, Cmd, PlanA
from stress import fuzz
from stress.checks import assert_counts_rightly, assert_sound
from stress.scale import CPU, KERNELS, SEED, amount

pytestmark = pytest.mark.machine(cpu=CPU, kernel=KERNELS)
SHORT_HISTORY = wire.u32(A.HISTORY_S, 2)
HOTPLUG = """while :; do
    echo 0 >/sys/devices/system/cpu/cpu1/online; echo 1 >/sys/devices/system/cpu/cpu1/online
    echo cycled; sleep 0.3
done"""


def any_plan(rng):
    by = wire.u32(PlanA.BY, rng.choice((0, 0, wire.BY_CGROUP, wire.BY_PROCESS)))
    return plan(rng.choice(([0], [1], [0, 1])), sets=sample.SETS[:rng.randint(1, 2)],
                slice_us=rng.choice((1000, 8000)),
                more=by + wire.u32(PlanA.KEYS, 8) + wire.attr(PlanA.REUSE_KEYS) * rng.randrange(2))


def any_terms(rng):
    return (wire.attr(A.SHARE) * (rng.random() < 0.8)
            + wire.u32(A.TTL_MS, 100) * (rng.random() < 0.8))


def one_round(client, rng):
    steps = [(Cmd.START, any_plan(rng), SHORT_HISTORY), (Cmd.PAUSE,), (Cmd.RESUME,),
             (Cmd.LEASE, any_plan(rng), any_terms(rng)), (Cmd.GET_COUNTS, wire.attr(A.FLUSH)),
             (Cmd.LEASE, rng.choice((any_plan(rng), wire.Plan([0, 1]))), any_terms(rng)),
             (Cmd.GET_CPUS,), (Cmd.RENEW,),
             (Cmd.GET_COUNTS, rng.choice((wire.u64(A.FROM, 0), wire.attr(A.BY_KEY)))),
             (Cmd.RELEASE,), (Cmd.STOP, wire.attr(A.RECALL) * rng.randrange(2))]
    return [f"e {client.pack(*step)}\n" for step in steps]


def test_commands_from_several_processes_with_kills_and_hotplug(guest):
    rng, client = random.Random(SEED), Client(guest, ON_CPU_0)
    steps = len(one_round(client, rng))
    scripts = [guest.write(f"script{n}", "".join(
        line for _ in range(10) for line in one_round(client, rng))) for n in range(4)]
    guest.start("exec pmu-load /dev/null 86400")
    hotplug = guest.start(HOTPLUG)
    jobs, answers, rounds = [], collections.Counter(), 0
    while rounds < amount(12, 1000) or "cycled" not in hotplug.stdout:
        while len(jobs) < 3:
            jobs.append(guest.start(f"exec build/relay <{rng.choice(scripts)}"))
        victim = jobs.pop(rng.randrange(len(jobs)))
        victim.wait_for("\n")
        guest.idle(rng.uniform(0, amount(1, 3)))
        lines = victim.stop().stdout.splitlines()
        answers.update(int(line.split()[0]) for line in lines)
        rounds += len(lines) // steps
    for job in *jobs, hotplug:
        job.stop()
    guest.check("pkill pmu-load; echo 1 >/sys/devices/system/cpu/cpu1/online")

    # EINVAL: a plan's only CPU was offline, or the collection had no keys.
    assert answers[0] > rounds and answers.keys() <= {
        0, errno.EEXIST, errno.EAGAIN, errno.ENOENT, errno.EALREADY, errno.ESTALE, errno.EINVAL,
        errno.ECANCELED}
    assert_sound(guest)


def test_loading_and_unloading_while_collecting_and_dumping(guest):
    rng, client = random.Random(SEED), Client(guest, ON_CPU_0)
    for _ in range(amount(3, 200)):
        client.call(Cmd.START, any_plan(rng), SHORT_HISTORY)
        client.call(Cmd.LEASE, any_plan(rng), any_terms(rng))
        dump = f"e {client.pack(Cmd.GET_COUNTS, wire.attr(A.FLUSH))}"
        reader = guest.start(f"yes '{dump}' | build/relay | sed -un '1p'")
        reader.wait_for("\n")
        # An unload in the middle of a dump is refused, and one between two succeeds.
        unloaded = guest.run("rmmod tma || rmmod tma || rmmod tma").status == 0
        reader.stop()
        if not unloaded:
            guest.wait_until("rmmod tma")
        guest.check("modprobe tma")
        client.find_family()
        assert client.collection() == {}
    assert_sound(guest)


def test_malformed_requests(guest, tmp_path):
    client, script = Client(guest, ON_CPU_0), tmp_path / "requests"
    lines = [f"e {request.hex()}\n"
             for request in fuzz.requests(client.family, SEED, amount(600, 100_000))]
    script.write_text("".join(lines))
    relay, answers = guest.start(f"exec build/relay <{script}"), collections.Counter()
    while line := relay.read_line():
        answers[int(line.split()[0])] += 1
        if answers.total() % 1000 == 0:
            print(f"{answers.total()} of {len(lines)} requests", flush=True)

    print("answers:", {errno.errorcode.get(code, code): n for code, n in answers.items()})
    assert answers.total() == len(lines) and answers[errno.EINVAL] > len(lines) / 3 and answers[0]
    assert_sound(guest)


def counted_by(output):
    """{event: (count, share of the time that it ran)}, without those that were not counted."""
    rows = [line.split(",") for line in output.splitlines() if line[:1].isdigit()]
    return {row[2]: (int(row[0]), float(row[4]) / 100) for row in rows}


@pytest.mark.tolerance
def test_perf_users_come_and_go_and_everyone_counts_rightly(guest):
    [load] = guest.load(RATES, [1]).jobs
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1]))
    neighbours = [
        ("-C 1", "D", ["0x01d1", "0x02d1"]), (f"-p {load.pid}", "", ["0x01d1", "0x00c5"]),
        ("-C 1", "", [f"{sample.OFFCORE:#x},config1=0x10003c0001"]),
        ("-C 1", "", [f"{sample.OFFCORE:#x},config1=0x10003c0002", "0x01c6,config1=0x11"]),
        ("-C 1", "", ["0x0400", "0x8000"]),
    ]
    counted = 0
    for target, pinned, codes in neighbours * amount(1, 5):
        names = ",".join(f"cpu/config={code},name=e{n}/" for n, code in enumerate(codes))
        cycles = "" if "0x0400" in codes else ",cycles"
        seen = counted_by(guest.check(
            [*ON_CPU_0, "perf", "stat", "-x,", "--log-fd", "1", *target.split(), "-e",
             f"{{{names}{cycles}}}" + (f":{pinned}" if pinned else ""), "sleep", "0.3"]))
        for n, code in enumerate(codes):
            if f"e{n}" in seen:
                config, _, config1 = code.partition(",config1=")
                rate = RATES[int(config, 16), int(config1 or "0", 16)]
                assert seen[f"e{n}"][0] / seen["cycles"][0] == pytest.approx(rate, rel=0.1), code
                counted += 1
    assert counted >= 3

    sampler = guest.start([*ON_CPU_0, "perf", "record", "--no-bpf-event", "--synth=no", "-B", "-N",
                           "-o", "/dev/null", "-C", "1", "-e", "r01d1", "-c", "10000000",
                           "sh", "-c", "echo sampling; sleep 86400"])
    sampler.wait_for("sampling")
    assert_counts_rightly(client)
    sampler.kill(signal.SIGKILL)
    assert sample.wrong_rates(client.sums()[0]) == []
