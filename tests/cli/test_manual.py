"""The man page and the bash completion keep up with the tool."""
import re
import subprocess

import pytest

from paths import ROOT, TOOL


def output(*command):
    return subprocess.check_output(command, text=True)


def test_the_man_page_has_every_command_and_option():
    page = (ROOT / "docs/tmactl.1.scd").read_text()
    commands = re.findall(r"^  ([a-z]+) ", output(TOOL, "--help"), re.MULTILINE)
    options = {option for command in commands
               for option in re.findall(r"(?<!enable )--[a-z][a-z-]+",
                                        output(TOOL, command, "--help"))}
    assert "start" in commands and "--cpus" in options
    assert [word for word in [*commands, *sorted(options)] if f"*{word}" not in page] == []


@pytest.mark.parametrize("line, expected", [
    ("sta", ["start", "status"]),
    ("start --cp", ["--cpus"]),
    ("report --format j", ["json"]),
    ("report --per so", ["socket"]),
    ("explain tma_contested", ["tma_contested_accesses"]),
    ("start --focus tma_false", ["tma_false_sharing"]),
])
def test_completion(line, expected):
    script = f""". {ROOT}/docs/tmactl.bash; COMP_WORDS=({TOOL} {line})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _tmactl {TOOL} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert sorted(output("bash", "-c", script).split()) == expected
