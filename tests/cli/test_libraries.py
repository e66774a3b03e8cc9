# SPDX-License-Identifier: GPL-2.0
"""The tool as users get it loads most of its libraries only when it needs them."""

import os
import re
import subprocess

import pytest

from paths import ROOT, TOOL

RECORDING = min(path for path in (ROOT / "tests/lib/recordings/version-1").rglob("*.tma"))
LATE = {"libbpf", "libdw", "libelf", "libncurses", "libtinfo", "libz", "libzstd"}


def run(*words, **environment):
    return subprocess.run([TOOL, *words], env={**os.environ, **environment}, text=True,
                          capture_output=True)


def loaded_by(*words):
    log = run(*words, LD_DEBUG="files").stderr
    return set(re.findall(r"calling init: \S*/(lib[\w-]+)\.so", log))


@pytest.fixture
def broken_zstd(tmp_path):
    (tmp_path / "libzstd.so.1").write_text("not a library\n")
    return {"LD_LIBRARY_PATH": str(tmp_path)}


def test_a_report_loads_only_the_libraries_that_it_calls():
    assert loaded_by("report", RECORDING) & LATE == {"libz", "libzstd"}
    assert loaded_by("report", "/dev/null") & LATE == set()


def test_other_commands_load_them_all_before_they_begin():
    assert loaded_by("explain", "--model", "SPR") >= LATE


def test_a_library_that_cannot_be_loaded_is_named(broken_zstd):
    result = run("report", RECORDING, **broken_zstd)
    assert result.returncode == 1
    assert "needs the library libzstd.so.1" in result.stderr
    assert "Install the package" in result.stderr


def test_a_command_works_without_a_library_that_it_does_not_call(broken_zstd):
    result = run("explain", "--model", "SPR", **broken_zstd)
    assert (result.returncode, result.stderr) == (0, "")
    assert "tma_backend_bound" in result.stdout
