# SPDX-License-Identifier: GPL-2.0
"""tmactl why on the build machine, which may or may not have counters."""

import json
import subprocess

import pytest

from paths import CHECKED_TOOL, ROOT


def why(*words, status=0):
    done = subprocess.run([CHECKED_TOOL, "why", "--collector", "perf", *words], capture_output=True,
                          text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


@pytest.mark.parametrize("words, status, complaint", [
    ("--for 0", 2, "--for"),
    ("--cpus 8000", 2, "8000"),
    ("--cpus 0 -p 1", 2, "--cpus does not go with -p"),
    ("-p 1 -- true", 2, "not both"),
    ("--", 2, "a command must follow"),
    ("sleep 1", 2, "does not expect 'sleep'"),
    ("--format csv", 2, "--format takes"),
    ("-p 2147483647", 1, "there is no running process"),
    ("-- /no/such/program", 1, "cannot run '/no/such/program'"),
])
def test_bad_input_is_refused_with_its_cause(words, status, complaint):
    done = why(*words.split(), status=status)
    assert complaint in done.stderr
    assert done.stdout == ""


def test_a_sleeping_process_is_called_idle_on_one_screen():
    with subprocess.Popen(["sh", "-c", "echo; read line"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as sleeper:
        sleeper.stdout.readline()
        text = why("--for", "2", "-p", str(sleeper.pid)).stdout
    assert "The process is idle" in text
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) <= 80


def test_a_commands_output_stays_out_of_the_json_and_its_failure_is_mentioned():
    done = why("--format", "json", "--", "sh", "-c", "echo hello; exit 3")
    assert json.loads(done.stdout)["schema"] == 1
    assert "hello\n" in done.stderr
    assert "failed with exit status 3" in done.stderr


def test_the_sweep_example_prints_a_row_for_each_run():
    table = subprocess.check_output([ROOT / "examples/sweep", "--mode", "lock",
                                     "--threads", "1", "--threads", "2", "--seconds", "1"],
                                    text=True, timeout=120).splitlines()
    assert [row.split()[:2] for row in table] == [["mode", "threads"], ["lock", "1"], ["lock", "2"]]
