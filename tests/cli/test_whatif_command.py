# SPDX-License-Identifier: GPL-2.0
"""tmactl whatif with the real coz, on a program whose hottest line is off the critical path."""

import contextlib
import json
import os
import shutil
import subprocess
from concurrent import futures
from pathlib import Path

import pytest

from paths import BUILD, CHECKED_TOOL, ROOT

SOURCE = ROOT / "examples/critical-path.c"
PROGRAM = BUILD / "examples/critical-path"


@pytest.fixture(autouse=True)
def coz(monkeypatch):
    unpacked = subprocess.check_output([ROOT / "tests/lib/programs/coz"], text=True).strip()
    monkeypatch.setenv("PATH", f"{unpacked}/bin", prepend=":")
    monkeypatch.setenv("CPATH", f"{unpacked}/usr/include")


def claim_cpus():
    """Where it is allowed. The program sleeps half of the time, so the other tests still run."""
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(1))


def whatif(*words, status=0, **options):
    done = subprocess.run([CHECKED_TOOL, "whatif", *words], capture_output=True,
                          text=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return done


def line_of(words):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if words in line)


def queueing(program, job):
    """The kernel's word on how long the program's threads waited for a CPU, per time on one."""
    threads = {}
    while not futures.wait([job], 0.25).done:
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "exe").readlink() == program:
                    threads |= {file: file.read_text().split()
                                for file in process.glob("task/*/schedstat")}
    ran, waited = (sum(int(times[n]) for times in threads.values()) for n in (0, 1))
    return waited / ran if ran else 0


def test_the_line_that_requests_wait_for_outranks_the_hottest(sampling, tmp_path):
    program = Path(shutil.copy(PROGRAM, tmp_path)).resolve()
    with futures.ThreadPoolExecutor() as pool:
        job = pool.submit(whatif, "--format", "json", "--for", "16", "--lines", "2", "--", program,
                          "600", preexec_fn=claim_cpus)
        queued = queueing(program, job)
    report = json.loads(job.result().stdout)
    lines = {line["line"]: line for line in report["lines"]}
    assert report["progress_point"] == "requests"
    assert set(lines) == {line_of("tidying:"), line_of("parsing:")}
    if queued > 0.1:
        pytest.skip("the program did not get its CPUs, so its critical path is not what it seems")
    tidying, parsing = lines[line_of("tidying:")], lines[line_of("parsing:")]
    assert (tidying["reason"], parsing["reason"]) == (None, None)
    assert tidying["cpu_share"] > parsing["cpu_share"]
    assert report["lines"] == [parsing, tidying]


@pytest.mark.parametrize("flags, advice", [
    ([], "has no debug information"),
    (["-gdwarf-5"], "-gdwarf-3"),
    (["-gdwarf-3", "-include", "coz.h", "-include", "no-progress.h"], "COZ_PROGRESS"),
], ids=["no_debug_information", "dwarf_5", "no_progress_point"])
def test_a_program_that_is_not_ready_is_told_what_it_needs(sampling, tmp_path, flags, advice):
    (tmp_path / "no-progress.h").write_text("#undef COZ_PROGRESS_NAMED\n"
                                            "#define COZ_PROGRESS_NAMED(name)\n")
    subprocess.run(["cc", "-O2", "-pthread", *flags, "-o", "app", SOURCE], cwd=tmp_path, check=True)
    assert advice in whatif("--for", "8", "--", tmp_path / "app", "600", status=1).stderr


def test_without_coz_it_says_what_to_install(sampling, tmp_path):
    done = whatif("--", PROGRAM, "1", status=1, env={**os.environ, "PATH": str(tmp_path)})
    assert "apt install coz-profiler" in done.stderr


@pytest.mark.parametrize("words", ["", "true", "--for 1 -- true", "--lines 0 -- true"])
def test_bad_usage_is_refused(words):
    assert whatif(*words.split(), status=2).stdout == ""
