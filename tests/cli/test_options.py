# SPDX-License-Identifier: GPL-2.0
"""An option that several commands take means the same in each."""

import re
import subprocess

import pytest

from paths import CHECKED_TOOL

ACCEPTED = "no option --unheard-of"


def complaint(*words):
    """The unknown option at the end stops the command before it does anything."""
    done = subprocess.run([CHECKED_TOOL, *words, "--unheard-of"], capture_output=True, text=True)
    assert done.returncode == 2, done
    return done.stderr


@pytest.mark.parametrize("command", ["start", "record", "export", "report", "top", "why", "lines",
                                     "profile"])
def test_cpus_are_named_and_refused_alike(command):
    for option in "-C", "--cpus":
        assert ACCEPTED in complaint(command, option, "0-3,8")
        assert "bad CPU list '': it is empty" in complaint(command, option, "")


@pytest.mark.parametrize("command, option", [("record", "--max-size"), ("lines", "--memory"),
                                             ("profile", "--memory")])
def test_sizes_are_written_alike(command, option):
    for size in "1.5G", "500M", "500m", "500MB", "500MiB", "8192K", "16777216":
        assert ACCEPTED in complaint(command, option, size)
    for size in "", "G", "-1G", "1e9", "5 G", "1K", "5X", "nan":
        assert f"{option} takes a size from" in complaint(command, option, size)


def test_a_small_bare_number_of_memory_is_mebibytes():
    assert ACCEPTED in complaint("lines", "--memory", "64")
    assert "from 4M to 64G" in complaint("lines", "--memory", "3")


@pytest.mark.parametrize("command, formats", [
    ("run", "text|json|csv|html"), ("report", "text|json|csv|html"), ("why", "text|json|html"),
    ("diff", "text|json|html"), ("profile", "text|json|folded|svg"), ("lines", "text|json")])
def test_the_help_lists_the_formats_that_a_command_takes(command, formats):
    text = subprocess.check_output([CHECKED_TOOL, command, "--help"], text=True)
    assert re.search(r"^  --format (\S+)", text, re.MULTILINE)[1] == formats
    assert max(map(len, text.splitlines())) <= 80
    for name in "text", "json", "csv", "html", "folded", "svg":
        assert (ACCEPTED in complaint(command, "--format", name)) == (name in formats.split("|"))
