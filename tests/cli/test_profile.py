# SPDX-License-Identifier: GPL-2.0
"""tmactl profile on this host, by cycles or the CPU clock: symbols, stacks and files."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from test_html import chromium

from paths import BUILD, CHECKED_TOOL, ROOT

HOT = BUILD / "programs/hot"
SOURCE = ROOT / "tests/lib/programs/hot.c"
SVG = "{http://www.w3.org/2000/svg}"
ODD = '</text><script>document.title="x"</script>;\x1b[2J&"%s'


def run(*words, status=0, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300,
                          **options)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture
def profile(sampling):
    def sample(*words, **options):
        return json.loads(run(CHECKED_TOOL, "profile", "cycles", "--format", "json", *words,
                              **options).stdout)
    return sample


@pytest.fixture
def privileged(sampling):
    if os.geteuid() or subprocess.run(["unshare", "-mpf", "true"]).returncode:
        pytest.skip("this takes root")


def marked_line(mark):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if f"/* {mark} */" in text)


def hottest(report):
    return report["functions"][0]


def folded(text):
    return {tuple(stack.split(";")): int(count)
            for stack, count in (line.rsplit(" ", 1) for line in text.splitlines())}


def test_functions_have_the_shares_that_perf_report_finds_in_the_same_run(sampling, tmp_path):
    data = tmp_path / "perf.data"
    ours = json.loads(run("perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "-c",
                          "400000", "-o", data, CHECKED_TOOL, "profile", "cycles", "--format",
                          "json", "--", HOT, "split", "1.5").stdout)
    # Sorted by symbol alone, a kernel function is all dropped if another command ran it first.
    theirs = run("perf", "report", "-i", data, "--stdio", "--comm", "hot", "--sort", "comm,sym",
                 "--percentage", "relative").stdout
    shares = {name: float(share)
              for share, name in re.findall(r"([\d.]+)% +(?:hot +)?\[\.\] (\S+)", theirs)}
    own = [row for row in ours["functions"] if row["object"] == str(HOT)][:2]
    assert [row["function"] for row in own] == list(shares)[:2] == ["heavy", "light"]
    for row in own:
        assert row["share"] == pytest.approx(shares[row["function"]], abs=6)


def test_the_hot_line_and_instructions_are_those_of_the_source_and_objdump(profile):
    report = profile("--", HOT, "split", "0.4")
    line, function = report["source_lines"][0], hottest(report)
    assert (line["file"], line["line"]) == (str(SOURCE), marked_line("stir"))
    assert [frame["function"] for frame in line["inlined"]] == ["stir", "churn"]
    listing = run("objdump", "--disassemble=heavy", "--no-show-raw-insn", HOT).stdout
    expected = re.findall(r"^ +([0-9a-f]+):\t(\S+)", listing, re.M)
    rows = function["instructions"]
    assert "imul" in dict(expected).values()
    assert [row["address"] for row in rows] == [f"0x{address}" for address, _ in expected]
    assert all(row["text"].startswith("imul") == (name == "imul")
               for row, (_, name) in zip(rows, expected))
    assert sum(row["samples"] for row in rows) == function["samples"]


def test_text_fits_80_columns_and_goes_from_functions_to_instructions(sampling):
    text = run(CHECKED_TOOL, "profile", "cycles", "--", HOT, "split", "0.3").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(rf"heavy +hot\n.*hot.c:{marked_line('stir')} +stir, in heavy.*"
                     r"Instructions of heavy.*imul", text, re.S)


def test_without_a_pmu_a_node_falls_back_on_the_clock_and_says_so(sampling):
    if list(Path("/sys/bus/event_source/devices").glob("cpu*")):
        pytest.skip("this host has a PMU")
    report = json.loads(run(CHECKED_TOOL, "profile", "tma_dram_bound", "--format", "json", "--",
                            HOT, "split", "0.2").stdout)
    assert (report["basis"], report["node"]) == ("clock", None)
    assert "CPU clock" in report["notes"][0] and "no PMU" in report["notes"][0]
    assert hottest(report)["function"] == "heavy"


@pytest.mark.parametrize("flags", [["-no-pie"], ["-static"], ["-gdwarf-4", "-gz"]], ids=str)
def test_other_kinds_of_executable_resolve(profile, tmp_path, flags):
    run("cc", "-O2", "-g", *flags, "-o", tmp_path / "hot", SOURCE)
    report = profile("--", tmp_path / "hot", "split", "0.2")
    assert hottest(report)["function"] == "heavy"
    assert report["source_lines"][0]["line"] == marked_line("stir")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_stripped_program_is_named_by_its_own_debug_file_only(profile, tmp_path, build_id):
    program, debug = tmp_path / "hot", tmp_path / "hot.debug"
    run("cc", "-O2", "-g", f"-Wl,--build-id={build_id}", "-o", program, SOURCE)
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    found = hottest(profile("--", program, "split", "0.2"))
    assert (found["function"], found["file"]) == ("heavy", str(SOURCE))

    run("objcopy", "--only-keep-debug", HOT, debug)
    found = hottest(profile("--", program, "split", "0.2"))
    assert (found["function"], found["file"], found["object"]) == (None, None, str(program))


def test_a_system_library_has_its_lines_from_the_debug_package(profile):
    report = profile("--", HOT, "library", "0.2")
    assert Path(hottest(report)["object"]).name == "libc.so.6"
    assert any(row["file"].endswith("strtod_l.c") for row in report["source_lines"])


def test_cplusplus_names_are_demangled_and_lines_are_the_callers_own(profile, tmp_path):
    (tmp_path / "cart.cc").write_text("""#include <atomic>
        namespace shop { template <class T> struct Cart { std::atomic<T> n;
        __attribute__((noinline)) void add() { for (int i = 0; i < 20000000; i++) n++; } }; }
        shop::Cart<int> cart;
        int main() { cart.add(); }""")
    run("g++", "-O2", "-g", "-o", "cart", "cart.cc", cwd=tmp_path)
    line = profile("--", tmp_path / "cart")["source_lines"][0]
    assert (line["function"], line["line"]) == ("shop::Cart<int>::add", 3)


def test_generated_code_is_named_by_its_perf_map_and_the_name_stays_text(sampling, tmp_path):
    done = run(CHECKED_TOOL, "profile", "cycles", "--flame", tmp_path / "f.svg", "--folded",
               tmp_path / "f.txt", "--", HOT, "jit", "0.2", env={**os.environ, "JIT_NAME": ODD})
    Path(re.findall(r"/tmp/perf-\d+.map", done.stdout)[0]).unlink()
    escaped = ODD.replace("\x1b", "\\x1b")
    assert "\x1b" not in done.stdout and escaped[:30] in done.stdout
    picture = ElementTree.parse(tmp_path / "f.svg")
    assert escaped in [text.text for text in picture.iter(SVG + "text")]
    assert len(list(picture.iter(SVG + "script"))) == 1
    stacks = folded((tmp_path / "f.txt").read_text())
    assert max(stacks, key=stacks.get)[-1] == escaped.replace(";", ":")


def test_generated_code_without_a_map_is_unresolved_and_the_remedy_is_given(profile):
    report = profile("--", HOT, "jit", "0.2")
    assert (hottest(report)["function"], hottest(report)["object"]) == (None, "[jit]")
    assert any("perf-PID.map" in note for note in report["notes"])


def test_stacks_run_from_the_process_to_the_inlined_leaf(sampling):
    stacks = folded(run(CHECKED_TOOL, "profile", "cycles", "--format", "folded", "--", HOT, "split",
                        "0.3").stdout)
    top = max(stacks, key=stacks.get)
    assert top[0] == "hot" and top[-5:] == ("main", "split", "heavy", "churn", "stir")


def heaviest_stack(program, mode):
    stacks = folded(run(CHECKED_TOOL, "profile", "cycles", "--format", "folded", "--", program,
                        mode, "0.3").stdout)
    return max(stacks, key=stacks.get)


@pytest.fixture(scope="module")
def frameless(tmp_path_factory):
    program = tmp_path_factory.mktemp("frameless") / "hot"
    run("cc", "-O2", "-fomit-frame-pointer", "-pthread", "-o", program, SOURCE)
    return program


def test_stacks_need_no_frame_pointers(sampling, frameless):
    stack = heaviest_stack(frameless, "split")
    assert stack[:2] == ("hot", "_start") and stack[-3:] == ("main", "split", "heavy")


def test_stacks_lead_out_of_the_c_library(sampling, frameless):
    stack = heaviest_stack(frameless, "library")
    callees = stack[stack.index("main") + 1:]
    assert callees[0] == "library" and "strtod" in callees[1]


def test_stacks_lead_out_of_a_signal_handler(sampling, frameless):
    stack = heaviest_stack(frameless, "signalled")
    assert stack[-2:] == ("handler", "light") and stack[stack.index("main") + 1] == "signalled"


def test_frame_pointers_take_over_where_the_copy_of_the_stack_ends(sampling):
    assert heaviest_stack(HOT, "wide")[-6:-2] == ("main", "wide", "split", "heavy")


def test_a_process_resolves_after_its_main_thread_has_left(profile, tmp_path):
    program = Path(shutil.copy(HOT, tmp_path))
    with subprocess.Popen([program, "orphan", "0"], stderr=subprocess.PIPE) as load:
        try:
            load.stderr.readline()
            while ") Z " not in Path(f"/proc/{load.pid}/stat").read_text():
                time.sleep(0.01)
            program.unlink()
            assert hottest(profile("-p", load.pid, "--for", "1s"))["function"] == "heavy"
        finally:
            load.kill()


def test_java_gets_the_command_that_writes_its_map(profile, tmp_path):
    run("cc", "-shared", "-o", tmp_path / "libjvm.so", "-xc", "-", input="void stub(void) {}")
    report = profile("--", "sh", "-c",
                     f"echo $$ >{tmp_path}/pid; LD_PRELOAD={tmp_path}/libjvm.so exec {HOT} jit 0.2")
    pid = int((tmp_path / "pid").read_text())
    assert [note for note in report["notes"] if f"'jcmd {pid} Compiler.perfmap'" in note]
    assert not [note for note in report["notes"] if "perf-PID.map" in note]


def test_short_lived_descendants_of_a_command_are_followed(profile):
    report = profile("--", "sh", "-c", f"for i in $(seq 40); do {HOT} split 0; done")
    assert hottest(report)["function"] == "heavy"


def test_a_running_process_resolves_after_its_file_is_deleted(profile, tmp_path):
    program = Path(shutil.copy(HOT, tmp_path))
    with subprocess.Popen([program, "split", "1.5"], stderr=subprocess.PIPE) as load:
        load.stderr.readline()
        program.unlink()
        assert hottest(profile("-p", load.pid, "--for", "200s"))["function"] == "heavy"


def test_a_program_inside_a_container_is_read_from_there(privileged, profile, tmp_path):
    shutil.copy("/bin/true", tmp_path / "hot")
    inside = (f"mount -t tmpfs none {tmp_path} && cp {HOT} {tmp_path} && "
              f"{tmp_path}/hot split 1.5")
    assert hottest(profile("--", "unshare", "-mpf", "sh", "-c", inside))["function"] == "heavy"


def test_ctrl_c_ends_the_sampling_and_still_reports(sampling):
    # A shell starts a job in the background with SIGINT ignored, and the tests may be one.
    with subprocess.Popen(["env", "--default-signal=INT", CHECKED_TOOL, "profile", "cycles", "--",
                           HOT,
                           "split", "600"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as tool:
        assert tool.stderr.readline() == "ready\n"
        tool.send_signal(signal.SIGINT)
        assert tool.communicate(timeout=300)[0].startswith("Profile of")
        assert tool.returncode == 0


def test_samples_lost_while_the_tool_was_stopped_are_stated(sampling):
    script = f"kill -STOP $PPID; {HOT} split 3; kill -CONT $PPID; {HOT} split 0.5"
    report = json.loads(run(CHECKED_TOOL, "profile", "cycles", "--memory", "4M", "--folded",
                            "/dev/null",
                            "--format", "json", "--", "taskset", "-c",
                            min(os.sched_getaffinity(0)), "sh", "-c", script).stdout)
    assert report["sampling"]["lost"] > 0
    assert any("were lost" in note for note in report["notes"])


@pytest.fixture
def two_runs(tmp_path):
    (tmp_path / "a").write_text("app;main;parse 600\napp;main;sort 300\napp;main;gone 100\n")
    (tmp_path / "b").write_text("app;main;parse 100\r\n\napp;main;sort 300\napp;init;sort 100\n")
    return tmp_path / "a", tmp_path / "b"


def test_a_diff_ranks_functions_by_the_change_of_their_share(two_runs):
    report = json.loads(run(CHECKED_TOOL, "profile", "--diff", *two_runs, "--format",
                            "json").stdout)
    assert [(row["function"], row["before"], row["after"]) for row in report["functions"]] == [
        ("sort", 30, 80), ("parse", 60, 20), ("gone", 10, 0)]
    assert "(-50.0%)" in run(CHECKED_TOOL, "profile", "--diff", *two_runs).stdout


def test_a_differential_flame_graph_has_both_runs_with_growth_in_red(two_runs):
    picture = ElementTree.fromstring(run(CHECKED_TOOL, "profile", "--diff", *two_runs, "--format",
                                         "svg").stdout)
    before, after = [{frame.find(SVG + "text").text: frame for frame in graph}
                     for graph in picture.findall(SVG + "svg")]
    assert before["parse"].get("width") == "60.0000%" and before["parse"].get("x") == "10.0000%"
    assert after["parse"].get("width") == "20.0000%" and after["parse"].get("x") == "20.0000%"
    assert "gone" in before and "gone" not in after
    assert after["sort"].find(SVG + "rect").get("fill").startswith("hsl(5,")
    assert after["parse"].find(SVG + "rect").get("fill").startswith("hsl(215,")


@pytest.mark.parametrize("text, complaint", [
    ("a;b 1\nnot folded\n", "line 2: this is not a folded stack"), ("a nan\n", "line 1"),
    ("a -3\n", "line 1"), ("", "holds no samples")])
def test_a_file_that_is_not_folded_stacks_is_refused(two_runs, text, complaint):
    two_runs[1].write_text(text)
    assert complaint in run(CHECKED_TOOL, "profile", "--diff", *two_runs, status=1).stderr


@pytest.mark.parametrize("words, complaint", [
    ("profile tma_nonsense", "tma_nonsense"),
    ("profile cycles cycles", "does not expect"),
    ("profile --diff one", "two files"),
    ("profile --diff a b --for 1s", "samples nothing"),
    ("profile --format csv", "--format"),
    ("lines --memory 1M", "from 4M"),
    ("lines --memory 64Q", "from 4M"),
    ("lines --top 0", "--top"),
    ("lines stray", "does not expect"),
    ("lines -p 1 --cpus 0", "--cpus"),
])
def test_bad_usage_is_named(words, complaint):
    assert complaint in run(CHECKED_TOOL, *words.split(), status=2).stderr


def test_an_unwritable_file_is_refused_before_the_command_runs(tmp_path):
    done = run(CHECKED_TOOL, "profile", "--flame", tmp_path / "no/f.svg", "--", "touch",
               tmp_path / "ran",
               status=1)
    assert "cannot write" in done.stderr and not (tmp_path / "ran").exists()


def test_a_click_in_chromium_zooms_to_the_frame(two_runs, tmp_path):
    probe = """<script>
        const [before] = document.querySelectorAll('svg > svg:not(.frame)');
        const named = name => [...before.children].find(e => e.lastChild.textContent == name);
        named('parse').dispatchEvent(new Event('click'));
        document.getElementById('title').textContent = ['parse', 'main', 'sort'].map(
            name => Math.round(named(name).children[1].getBoundingClientRect().width)) + ' wide';
        </script></svg>"""
    picture = run(CHECKED_TOOL, "profile", "--diff", *two_runs, "--format", "svg").stdout
    (tmp_path / "f.svg").write_text(picture.removesuffix("</svg>\n") + probe)
    assert ">1180,1180,0 wide<" in chromium(tmp_path, "--dump-dom", f"file://{tmp_path}/f.svg")
