# SPDX-License-Identifier: GPL-2.0
"""The live view in tmux at 80x24, on the 400 simulated CPUs of tests/lib/live/scene_top.c."""

import re
import subprocess
import tempfile

import pytest

from live.terminal import ENDED, Terminal
from paths import CHECKED, CHECKED_TOOL


@pytest.fixture
def start():
    terminals = []
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        def start(prefix="env -u NO_COLOR", command="scene-top"):
            terminals.append(Terminal(lambda words: subprocess.check_output(words, text=True),
                                      f"{folder}/s", f"{prefix} {CHECKED}/{command}"))
            return terminals[0]

        yield start
        for terminal in terminals:
            terminal.close()


def test_400_cpus_are_on_one_screen_with_the_busiest_listed_first(start):
    top = start()
    screen = top.shows("200 of 400 CPUs busy", r"^ 384 ", r"^> all", r"^  cpu304", "q quit")
    cells = "".join(re.findall(r"^ *\d+ ([FSBR!. ]+)$", screen, re.MULTILINE)).replace(" ", "")
    assert cells == "F" * 100 + "." * 200 + "!" * 4 + "B" * 95 + "S"
    assert re.findall(r"cpu\d+", screen)[:5] == ["cpu300", "cpu301", "cpu302", "cpu303", "cpu304"]
    bar = re.search(r"cpu300 +100% 0.50 (F+S+B+R+) !contested_accesses 123%", screen)[1]
    assert bar.count("B") / len(bar) == pytest.approx(0.75, abs=0.05)
    assert re.search(r"\033\[[0-9;]*3[1-6]m", top.tmux("capture-pane", "-p", "-e"))
    top.press("q")
    top.shows(f"{ENDED} 0")


def test_keys_sort_scroll_and_open_the_tree(start):
    top = start()
    top.shows("cpu300")
    top.press("s", "s")
    top.shows("by speculation", r"all .*\n  cpu399 ")
    top.press("Down", "Enter")
    top.shows("of cpu399", r"tma_branch_mispredicts +48.0%.*<- bottleneck", "^Try ")
    top.press("a", "End")
    top.shows("tma_cisc +not in the plan")
    top.press("Left", "S", "S", "S", "End")
    top.shows("by name", r"^> cpu399", "-400 of 400")
    top.press("r", "m")
    top.shows(r"idle\n  cpu .*\n> all .*\n  cpu399 ", "1-19 of 400")
    top.press("Space")
    top.shows("^HELD")
    top.press("?")
    top.shows("hold the picture")
    top.press("C-c")
    top.shows(f"{ENDED} 0")


def test_views_show_names_as_text_and_say_what_cannot_be_counted(start):
    top = start("env NO_COLOR=1")
    top.shows("cpu300")
    assert not re.search(r"\033\[[0-9;]*[34][0-7]m", top.tmux("capture-pane", "-p", "-e"))
    top.press("3")
    top.shows(r"socket0 +30% 1.50 F+S+B+R+  icache_misses 30%")
    top.press("Tab")
    top.shows(r"checkout-7\.\.\.x2x9k/server +200% +74% +- F*S*B+R+  l3_miss_bound 54%$",
              re.escape(r"/\x1b[2J\x07%s"), r"prod/k\S+/kafka ", r"staging/\S+/kafka ")
    top.press("5")
    top.shows("this scene has no processes", "x2x9k/server")
    top.press("6")
    top.shows(r"^  pod +busy share GB/s", r"checkout-7d9f8b6c5d-x2x9k +200%")
    top.tmux("resize-window", "-x", "132", "-y", "24")
    top.shows(r"shop/checkout-7d9f8b6c5d-x2x9k +200% +74% +- 1.00 ")


def test_it_follows_the_terminals_size(start):
    top = start()
    top.shows("cpu300")
    for width, height, pattern in (7, 3, r"\Atmactl\n"), (200, 60, "cpu350"), (40, 8, "cpu300"):
        top.tmux("resize-window", "-x", str(width), "-y", str(height))
        top.shows(pattern)
    top.press("Enter", "Left", "q")
    top.shows(f"{ENDED} 0")


@pytest.mark.parametrize("term", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_do_it_is_told_so(start, term):
    start(f"env TERM={term}", "tmactl top").shows("check TERM", f"{ENDED} 1")


@pytest.mark.parametrize("words, status, cause", [
    ([], 1, "needs a terminal"), (["--interval", "1ms"], 2, "--interval"),
    (["--last", "1h"], 2, "--last"), (["--sort", "size"], 2, "contention")])
def test_bad_use_is_refused(words, status, cause):
    done = subprocess.run([CHECKED_TOOL, "top", *words], capture_output=True, text=True,
                          timeout=300)
    assert done.returncode == status and cause in done.stderr
