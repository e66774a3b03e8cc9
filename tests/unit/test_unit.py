# SPDX-License-Identifier: GPL-2.0
"""Runs each cmocka program once, and shows each of its cases as a test."""

import functools
import re
import subprocess

import pytest

from paths import BUILD, ROOT

# From the definitions, so that a case that main() does not list fails.
DEFINITION = re.compile(r"^(?:TEST\(|static void\s+(?=\w+\(\s*void \*\*))(\w+)", re.MULTILINE)
CASES = {source.stem: DEFINITION.findall(source.read_text())
         for source in sorted(ROOT.glob("tests/unit/test_*.c"))}


def of_program(program, *case):
    return pytest.param(program, *case, marks=pytest.mark.xdist_group(program))


@functools.cache
def run(program):
    """Its exit status, all that it printed, and what it printed in each case."""
    done = subprocess.run([BUILD / "unit" / program], cwd=ROOT, text=True, errors="replace",
                          timeout=600, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    _, *parts = re.split(r"\[ RUN      \] (\w+)\n", done.stdout)
    return done.returncode, done.stdout, dict(zip(parts[::2], parts[1::2]))


@pytest.mark.parametrize("program, case", [of_program(program, case)
                                           for program, cases in CASES.items() for case in cases])
def test_case(program, case):
    _, output, cases = run(program)
    assert case in cases, f"main() does not list it, or the program died before it:\n{output}"
    assert f"[       OK ] {case}\n" in cases[case], cases[case]


@pytest.mark.parametrize("program", map(of_program, CASES))
def test_the_program_ends_well_without_a_leak(program):
    status, output, cases = run(program)
    assert status == 0 and cases, output
    assert cases.keys() <= set(CASES[program]), "define each case with TEST()"
