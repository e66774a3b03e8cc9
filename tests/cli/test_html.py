# SPDX-License-Identifier: GPL-2.0
"""The HTML pages as headless Chromium lays them out, from recordings made up for the purpose."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from pytest import approx

from paths import CHECKED_TOOL
from recordings.format import HZ, Recording, body, part, source

pytestmark = pytest.mark.xdist_group("chromium")

START = 1_700_000_000
FRONT, BACK = [50, 5, 15, 30], [10, 5, 65, 20]
HOSTILE = "/</span><img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;"

# The pages may run no script, so a parent page looks at each of them in a frame.
INSPECTOR = """
const boxes = (page, selector) => [...page.querySelectorAll(selector)].map(element => {
    const box = element.getBoundingClientRect();
    return {x: box.x, y: box.y, width: box.width, text: element.textContent,
            class: element.getAttribute("class"), opacity: +getComputedStyle(element).opacity};
});
const shown = page => [...page.querySelectorAll(".tree .name")]
    .filter(name => name.checkVisibility()).map(name => name.textContent);
function inspect(frame) {
    const page = frame.contentDocument, seen = {
        text: page.body.innerText, shown: shown(page),
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        foreign: page.querySelectorAll("script, img, link, iframe, [src], [href]").length,
        stack: boxes(page, ".stack.large i"), heat: boxes(page, ".heat g"),
        cells: boxes(page, ".heat .b0 rect"), timeline: boxes(page, ".timeline rect"),
        bold: boxes(page, ".changes .over .name"), svgs: page.querySelectorAll("svg").length};
    page.querySelector(".tree details:not([open]) > summary")?.click();
    return {...seen, clicked: shown(page)};
}
onload = () => document.querySelector("pre").textContent = JSON.stringify(
    Object.fromEntries([...document.querySelectorAll("iframe")].map(f => [f.name, inspect(f)])));
"""


def machine(cpus, shares, busy):
    return body(b"".join(source(cpu, shares, HZ if cpu in busy else HZ / 1000)
                         for cpu in range(cpus)))


def make_pages(folder):
    """Returns the names of the pages that it has written there."""
    files = {
        # 60 s of one load, a gap of 30 s, and 30 s of another load on other CPUs.
        "shift": Recording([part(8)]).intervals(START, 60, machine(8, FRONT, range(4)))
        .intervals(START + 90, 30, machine(8, BACK, [6, 7])),
        "big": Recording([part(400)]).intervals(START, 3, machine(400, BACK, range(200, 300))),
        "front": Recording().steady(START, 10, FRONT),
        "back": Recording(host=HOSTILE).steady(START, 10, BACK)}
    for name, recording in files.items():
        (folder / f"{name}.tma").write_bytes(recording.data)
    (folder / "perf.txt").write_text("1000 cycles\n300 ICACHE_DATA.STALLS\n")
    (folder / "names.json").write_text("\n".join(
        json.dumps({"cgroup": HOSTILE, "counter-value": "10", "event": event})
        for event in ("cycles", "ICACHE_DATA.STALLS")))
    commands = {"shift": "report shift.tma --per socket", "big": "report big.tma",
                "names": "report names.json --model SPR --per cgroup",
                "diff": "diff front.tma back.tma", "perf": "report perf.txt --model SPR"}
    for name, command in commands.items():
        (folder / f"{name}.html").write_bytes(subprocess.check_output(
            [CHECKED_TOOL, *command.split(), "--format", "html"], cwd=folder, timeout=300))
    return list(commands)


def chromium(folder, *words):
    return subprocess.run(
        [shutil.which("chromium") or "chromium", "--headless", "--disable-gpu", "--disable-quic",
         "--no-first-run", "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--disable-dev-shm-usage", f"--user-data-dir={folder}/profile",
         *["--no-sandbox"] * (os.geteuid() == 0), *words],
        check=True, text=True, capture_output=True, timeout=600).stdout


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    frames = [(name, name, 1100) for name in make_pages(folder)] + [("phone", "shift", 380)]
    (folder / "index.html").write_text(f"<pre></pre><script>{INSPECTOR}</script>" + "".join(
        f'<iframe name={name} src="{file}.html" width={width} height=800></iframe>'
        for name, file, width in frames))
    dom = chromium(folder, "--allow-file-access-from-files", "--dump-dom",
                   f"file://{folder}/index.html")
    return json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom, re.DOTALL)[1]))


def test_every_page_is_self_contained_and_fits_its_window(pages):
    assert {name: (page["foreign"], page["overflow"]) for name, page in pages.items()} == (
        dict.fromkeys(["shift", "big", "names", "diff", "perf", "phone"], (0, 0)))


def test_the_bar_of_level_1_is_to_scale(pages):
    widths = [box["width"] for box in pages["big"]["stack"]]
    assert [100 * width / sum(widths) for width in widths] == approx(BACK, abs=0.1)


def test_the_tree_is_open_along_the_bottleneck_and_opens_further_on_a_click(pages):
    page = pages["big"]
    assert "the bottleneck is tma_backend_bound" in page["text"]
    assert "tma_memory_bound" in page["shown"] and "tma_fetch_latency" not in page["shown"]
    assert "tma_fetch_latency" in page["clicked"]


def test_the_timeline_shows_the_change_of_load_and_the_gap(pages):
    boxes = pages["shift"]["timeline"]
    moments = [box for box in boxes if box["class"] == "hover"]
    left, right = moments[0]["x"], moments[-1]["x"] + moments[-1]["width"]
    gap, = [box for box in boxes if box["class"] == "gap"]
    assert [(gap["x"] - left) / (right - left), gap["width"] / (right - left)] == approx(
        [0.5, 0.25], abs=0.01)
    for moment in moments:
        assert (": frontend_bound 50%" if moment["x"] < gap["x"] else ": backend_bound 65%") in (
            moment["text"])
    lanes = [box["class"] for box in boxes if box["width"] > gap["width"] * 0.9]
    assert (lanes.count("b0"), lanes.count("b2")) == (4, 2)


def test_the_heat_map_has_each_cpu_and_leaves_the_idle_ones_blank(pages):
    cells = pages["big"]["cells"]
    assert [cell["text"] for cell in cells] == [
        f"cpu{cpu}: {'10.0%' if 200 <= cpu < 300 else 'idle'}" for cpu in range(400)]
    assert [cell["x"] for cell in cells] == sorted({cell["x"] for cell in cells})
    front, back = (pages["shift"]["cells"][cpu]["opacity"] for cpu in (0, 7))
    assert front > 3 * back


def test_names_stay_text(pages):
    assert HOSTILE in pages["names"]["text"]


def test_a_diff_has_both_sides_and_marks_what_changed(pages):
    page = pages["diff"]
    assert "moved from tma_frontend_bound to tma_backend_bound" in page["text"]
    assert {box["text"] for box in page["bold"]} == {
        "tma_frontend_bound", "tma_backend_bound", "tma_retiring"}
    assert page["svgs"] == 4


def test_a_page_says_what_its_counts_cannot_show(pages):
    page = pages["perf"]
    assert "tma_icache_misses" in page["shown"] and not page["svgs"]
    assert "no history" in page["text"] and "not split by CPU" in page["text"]
