# SPDX-License-Identifier: GPL-2.0
"""tmactl roofline on the build machine. `make bench-roofline` judges the ceilings."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

from paths import CHECKED_TOOL


def roofline(*words, status=0):
    done = subprocess.run([CHECKED_TOOL, "roofline", *words], capture_output=True, text=True,
                          timeout=300)
    assert done.returncode == status, done.stderr
    return done


@pytest.mark.parametrize("words, status, complaint", [
    ("--threads 8000", 2, "CPUs may be used"),
    ("--flops 1e9", 2, "need a command"),
    ("--flops many -- true", 2, "--flops takes a number"),
    ("--bytes 1e9 --for 1 -- true", 2, "whole run"),
    ("--svg /no/such/folder/plot.svg -- echo ran", 1, "cannot write"),
    ("--flops 1e9 --bytes 1e9 -- false", 1, "did not finish"),
    ("-- /no/such/program", 1, "cannot run"),
])
def test_bad_input_is_refused_with_its_cause(words, status, complaint):
    done = roofline(*words.split(), status=status)
    assert complaint in done.stderr
    assert done.stdout == ""


def test_given_totals_place_a_command_and_its_name_stays_text_in_the_plot(tmp_path):
    program = tmp_path / "<b>&\x1b"
    program.symlink_to("/bin/sh")
    report = json.loads(roofline("--format", "json", "--flops", "1e6", "--bytes", "1e9", "-o",
                                 tmp_path / "plot.svg", "--", program, "-c", "echo hello").stdout)
    ceilings, command = report["ceilings"], report["command"]
    memory = ceilings["levels"]["memory"]["bytes_per_second"]
    assert (command["bound"], command["intensity"]) == ("memory", 0.001)
    assert ceilings["ridge"] == pytest.approx(ceilings["flops_per_second"] / memory)
    assert command["headroom"] == pytest.approx(memory * command["seconds"] / 1e9)
    texts = list(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert any(text.startswith("<b>&\\x1b: memory bound") for text in texts)
