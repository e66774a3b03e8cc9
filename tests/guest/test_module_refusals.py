"""What the module refuses, what it says then, and that a refusal changes nothing."""
import errno
import shutil
import subprocess

import pytest

from paths import ROOT
from protocol import sample, wire
from protocol.client import ON_CPU_0, Client, Refusal
from protocol.sample import ANY, BRANCHES, CYCLES, HITM, L1_HIT, LOW, RFO, SLOTS, UNUSED, plan
from protocol.wire import A, Cmd, CollectionA, Event, PlanA
from stress.scale import CPU, KERNELS

pytestmark = pytest.mark.machine(cpu=CPU, kernel=KERNELS)
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def with_event(event):
    return [plan([1], sets=[[event, UNUSED, UNUSED, UNUSED]])]


HOSTILE = [
    ("interrupt bit", with_event(Event(0xc4 | 1 << 20, 0, ANY))),
    ("pin-control bit", with_event(Event(0xc4 | 1 << 19, 0, ANY))),
    ("enable, user or kernel", with_event(Event(0xc4 | 1 << 22, 0, ANY))),
    ("reserved", with_event(Event(0xc4 | 1 << 32, 0, ANY))),
    ("reserved", with_event(Event(0xc4 | 1 << 21, 0, ANY))),
    ("reserved", [plan([1], always=[Event(0x3c | 1 << 63)])]),
    ("unknown flag", with_event(Event(0xc4, 0, ANY, 8))),
    ("both user-only", with_event(Event(0xc4, 0, ANY, 3))),
    ("fixed counter", with_event(Event(0xc0, 0, ANY))),
    ("fixed counter", [plan([1], lanes=[Event(0x3c, 0, ANY)] * 4)]),
    ("code 0", with_event(Event(0x400, 0, ANY))),
    ("code 0", [plan([1], always=[CYCLES, Event(0x1b00)])]),
    ("none of this CPU's counters", with_event(Event(0xc4, 0, 0x100))),
    ("all counters of its lane", [plan([1], sets=[[UNUSED, UNUSED, UNUSED, L1_HIT]])]),
    ("extra-register value", with_event(Event(sample.OFFCORE, 1 << 62, LOW))),
    ("knows no extra register", with_event(Event(0x01d1, 1, LOW))),
    ("no lane claims", with_event(Event(sample.SECOND_OFFCORE, 0x10001, LOW))),
    ("two values", [plan([1], sets=[[HITM, RFO, UNUSED, UNUSED]])]),
    ("same extra register", [plan([1], lanes=[HITM, RFO, BRANCHES, BRANCHES])]),
    ("always-on event uses", [plan([1], always=[CYCLES, Event(sample.OFFCORE)])]),
    ("only SLOTS", [plan([1], always=[CYCLES, Event(0xc0, flags=wire.METRICS)])]),
    ("first, or twice", [plan([1], always=[CYCLES, SLOTS, SLOTS])]),
    ("no cycles", [plan([1], always=[])]),
    ("too many counters", [plan([1], lanes=[BRANCHES] * 9)]),
    ("too many counters", [plan([1], always=[CYCLES] * 9)]),
    ("too many sets", [plan([1], sets=[sample.SETS[0]] * 255)]),
    ("an event for each lane", [plan([1], sets=[[HITM]])]),
    ("bad size", [plan([1], more=wire.attr(PlanA.ALWAYS, b"x" * 25))]),
    ("check with", [plan([1], check=[])]),
    ("one for each set", [plan([1], weights=[1])]),
    ("weight 0", [plan([1], weights=[1, 0, 1])]),
    ("too long a round", [plan([1], sets=[sample.SETS[0]] * 5, weights=[255] * 5)]),
    ("between 1 ms and 10 s", [plan([1], slice_us=999)]),
    ("one set only", [plan([1], slice_us=0)]),
    ("mask is empty", [plan([])]),
    ("this machine lacks", [plan([8191])]),
    ("in common", [plan([0, 1]), plan([1])]),
    ("no plan", []),
    ("Unknown attribute", [plan([1], more=wire.u32(99, 0))]),
]


def test_hostile_plans_are_refused_with_the_reason_and_disturb_nothing(guest):
    guest.load(sample.RATES, [1])
    client = Client(guest, ON_CPU_0)
    for cmd in Cmd.START, Cmd.LEASE:
        for reason, plans in HOSTILE:
            refusal = client.refusal(cmd, *plans)
            assert refusal.errno == errno.EINVAL and reason in refusal.sentence, (reason, refusal)
        if cmd == Cmd.START:
            assert client.collection() == {}
            assert client.probe([0, 1], sample.EVERYTHING) == [sample.ALL_GRANTED] * 2
            client.call(Cmd.START, plan([1]))

    sums = client.sums_after(60, 1)
    assert sample.wrong_rates(sums) == [] and sums.dropped == 0


def test_a_start_that_fails_on_one_cpu_holds_nothing_and_keeps_the_old_sums(guest):
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([0]))
    client.call(Cmd.STOP)
    before = client.collection(), client.sums()
    guest.start("exec perf stat -C 1 -e cpu/config=0x400/D -I 100").wait_for("config=0x400")

    assert client.refusal(Cmd.START, plan([0, 1])).errno == errno.EBUSY
    assert (client.collection(), client.sums()) == before
    assert client.probe([0, 1], sample.EVERYTHING) == [sample.ALL_GRANTED, sample.ALL_GRANTED - 2]


def test_a_lease_that_does_not_fit_gives_the_standing_plan_back(guest):
    guest.load(sample.RATES, [1])
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1]))
    too_many = plan([1], lanes=[L1_HIT] * 5, sets=[[L1_HIT] * 5])

    assert client.refusal(Cmd.LEASE, too_many).errno == errno.EBUSY
    assert client.collection(A.LEASE) == {}
    assert sample.wrong_rates(client.sums_after(60, 1)) == []


def test_commands_that_take_no_attribute_refuse_one(guest):
    client = Client(guest)
    for cmd in Cmd.GET_STATUS, Cmd.PAUSE, Cmd.RESUME, Cmd.STOP, Cmd.RELEASE, Cmd.GET_CPUS:
        assert client.refusal(cmd, wire.u32(A.PLAN_ID, 1)).errno == errno.EINVAL, cmd


def test_a_history_of_over_an_hour_is_refused(guest):
    refusal = Client(guest).refusal(Cmd.START, plan([0]), wire.u32(A.HISTORY_S, 3601))
    assert refusal.errno == errno.EINVAL and "hour" in refusal.sentence


def test_the_check_refuses_an_event_that_does_not_count_branches(guest):
    client = Client(guest)
    refusal = client.refusal(Cmd.START, plan([0, 1], check=[sample.MISSES]))

    assert refusal.errno == errno.EIO and "miscounted" in refusal.sentence
    assert client.probe([0, 1], sample.EVERYTHING) == [sample.ALL_GRANTED] * 2


@pytest.mark.machine(cpu=CPU, lie=["sticky", "double"])
def test_the_check_refuses_a_pmu_that_lies(guest):
    refusal = Client(guest).refusal(Cmd.START, plan([0, 1]))
    assert refusal.errno == errno.EIO and "check failed" in refusal.sentence


@pytest.mark.parametrize("wrapper", [
    NOBODY, ["setpriv", "--bounding-set=-perfmon,-sys_admin"], ["unshare", "--map-root-user"],
], ids=["nobody", "root without the capabilities", "root of a user namespace"])
def test_every_command_needs_a_capability_on_the_host(guest, wrapper):
    owner = Client(guest)
    owner.call(Cmd.START, plan([0]))
    stranger = Client(guest, wrapper)

    for cmd in Cmd:
        assert stranger.tell(f"e {stranger.pack(cmd)}") == f"{errno.EPERM} 0", cmd
    assert owner.collection()[CollectionA.STATE] == wire.RUNNING


def test_another_network_namespace_cannot_reach_the_family(guest):
    stranger = Client(guest, ["unshare", "--net"], family=Client(guest).family)
    with pytest.raises(Refusal):
        stranger.find_family()
    for cmd in Cmd:
        assert stranger.tell(f"e {stranger.pack(cmd)}") == f"{errno.ENOENT} 0", cmd


@pytest.mark.parametrize("capability", ["perfmon", "sys_admin"])
def test_either_capability_is_enough(guest, capability):
    client = Client(guest, ["setpriv", f"--bounding-set=-all,+{capability}"])
    client.call(Cmd.START, plan([0, 1]))
    assert [sums.cpu for sums in client.sums()] == [0, 1]


# What perf does while a KVM guest has a mediated PMU, which no guest of this machine can have.
# Only one event is refused here, so that the same module serves the other test.
MEDIATED = """
#define perf_event_create_kernel_counter(attr, ...) \\
    ((attr)->config == 0x00c2 && !(attr)->exclude_guest ? ERR_PTR(-EOPNOTSUPP) : \\
     (attr)->config == 0x00c3 ? ERR_PTR(-EOPNOTSUPP) : \\
     perf_event_create_kernel_counter(attr, __VA_ARGS__))
"""


@pytest.fixture(scope="module")
def module_on_a_changed_kernel(tmp_path_factory):
    """The module, built for 6.12 so that perf seems to differ."""
    tree = tmp_path_factory.mktemp("module")
    for name in "kmod", "uapi":
        shutil.copytree(ROOT / name, tree / name)
    shutil.copy(ROOT / "Kbuild", tree)
    source = tree / "kmod/pmu.c"
    source.write_text(source.read_text().replace("TOPDOWN 0x4000", "TOPDOWN 0" + MEDIATED))
    kernel = subprocess.check_output([ROOT / "tests/machine/kernel", "6.12"], text=True).strip()
    subprocess.run(["make", "-sj2", "-C", f"{kernel}/build", f"M={tree}",
                    "CONFIG_DEBUG_INFO_BTF_MODULES="], check=True)
    return tree / "tma.ko"


@pytest.mark.machine(kernel="6.12")
def test_the_check_catches_a_kernel_whose_top_down_flag_has_moved(guest,
                                                                  module_on_a_changed_kernel):
    guest.check(f"rmmod tma && insmod {module_on_a_changed_kernel}")
    refusal = Client(guest).refusal(Cmd.START, plan([0, 1], lanes=[], sets=[]))
    assert refusal.errno == errno.EIO and "this kernel does not start SLOTS" in refusal.sentence


@pytest.mark.machine(kernel="6.12")
def test_a_mediated_guest_pmu_is_named_only_if_it_is_the_cause(guest, module_on_a_changed_kernel):
    guest.check(f"rmmod tma && insmod {module_on_a_changed_kernel}")
    client = Client(guest)
    for config, mediated in (0xc2, True), (0xc3, False):
        refusal = client.refusal(Cmd.START, wire.Plan([0], [CYCLES, Event(config)]))
        assert refusal.errno == errno.EOPNOTSUPP
        assert ("enable_mediated_pmu" in refusal.sentence) == mediated
