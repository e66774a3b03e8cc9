# SPDX-License-Identifier: GPL-2.0
"""tmactl top in tmux in the emulated machine, by each way in which it gets its counts."""

from live.terminal import ENDED, Terminal

# 60% of the slots go to mispredicted branches.
MISPREDICTING = {0xc0: 1, 0x300: 1, 0x400: 6, 0x8000: 1.2, 0x8100: 3.6, 0x8200: 0.6, 0x8300: 0.6,
                 0x8500: 3.6, 0xc5: 0.03, 0x10401ad: 0.01}
BAR = r" +\d+% [\d.]+ F+S{6,}B+R+  branch_mispredicts 60%"


def start_top(guest, options="", prefix=""):
    return Terminal(guest.check, "/run/test/tmux", f"{prefix} tmactl top {options}")


def test_it_shows_the_standing_collection_and_leaves_it_running(guest):
    guest.check("tmactl start")
    with guest.load(MISPREDICTING, [1]):
        top = start_top(guest)
        top.shows("cpu1" + BAR)
        guest.check("tmactl report --for 100ms")  # which needs the lease to be free
        top.press("5")
        top.shows(r"pmu-load/\d+" + BAR)
        top.press("1")
        top.shows("cpu1" + BAR)
        guest.check("tmactl pause")
        top.shows("paused or stopped")
        guest.check("tmactl resume")
        top.shows("cpu1" + BAR)
        top.press("q")
        top.shows(f"{ENDED} 0")
    assert guest.json("tmactl report --format json")["rows"][0]["bottleneck"]


def test_it_measures_by_itself_beside_a_collection_without_history(guest):
    guest.check("tmactl start --history 0")
    with guest.load(MISPREDICTING, [1]):
        start_top(guest).shows("cpu1" + BAR)


def test_following_the_collection_connects_and_reads_the_host_only_at_the_start(guest):
    def trace(name):
        return f"strace -o /run/test/{name} -e trace=socket,openat,sendmsg,sendto"

    def after_the_first_half(name):
        calls = guest.check(f"cat /run/test/{name}").splitlines()
        requests = [i for i, call in enumerate(calls) if call.startswith("send")]
        return "\n".join(calls[requests[len(requests) // 2]:])

    guest.check("tmactl start --by cgroup")
    top = start_top(guest, "--interval 200ms", trace("top"))
    guest.check(f"{trace('record')} tmactl record -o /run/test/r.tma --for 5s")
    top.shows("CPUs busy")
    guest.wait_until("test $(grep -c ^send /run/test/top) -gt 30")
    for name in "top", "record":
        late = after_the_first_half(name)
        assert "socket(" not in late and '"/sys' not in late, late


def test_it_measures_through_perf_without_the_module(guest):
    guest.check("rmmod tma")
    with guest.load(MISPREDICTING, [1]):
        start_top(guest, "--collector perf").shows("cpu1" + BAR)


def test_a_key_lends_its_counters_to_the_search_for_lines_and_takes_them_back(guest):
    top = start_top(guest)
    top.shows("CPUs busy")
    top.press("l")
    assert "Not available" not in top.shows("tmactl top: lines", "No samples")
    top.press("Left")
    with guest.load(MISPREDICTING, [1]):
        top.shows("cpu1" + BAR)


def test_a_page_of_the_standing_collection_or_a_measurement_has_a_timeline(guest):
    guest.check("tmactl start")
    with guest.load(MISPREDICTING, [1]):
        guest.wait_until("tmactl report --format html | grep ': branch_mispredicts 60%'")
        for command in "report --for 2s", "why --keep-going --for 3s":
            page = guest.check(f"tmactl {command} --format html")
            assert 'class="timeline"' in page and 'class="heat"' in page
            assert "tma_branch_mispredicts" in page and page.endswith("</html>\n")
