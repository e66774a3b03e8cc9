# SPDX-License-Identifier: GPL-2.0
"""The man page, each command's help, its parser and the completion all name the same options."""

import re
import subprocess

import pytest

from paths import ROOT, TOOL

PAGE = (ROOT / "docs/tmactl.1.scd").read_text()
OPTION = r"(?<![\w-])(--[a-z][a-z-]*|-[A-Za-z]\b)"


def output(*command):
    return subprocess.check_output(command, text=True)


def read_synopses():
    """For each command, the first lines of its entries, with the shared options spelt out."""
    shared = dict(re.findall(r"^(_[A-Z-]+_): (\[.*)\n\t", PAGE, re.MULTILINE))
    synopses = {}
    for names, rest in re.findall(r"^(\*[a-z]+\*(?:, \*[a-z]+\*)*)(.*)\n\t", PAGE, re.MULTILINE):
        rest = re.sub(r"_[A-Z-]+_", lambda word: shared.get(word[0], word[0]), rest)
        for name in re.findall("[a-z]+", names):
            synopses[name] = synopses.get(name, "") + rest
    return synopses


SYNOPSES = read_synopses()
every_command = pytest.mark.parametrize("command", SYNOPSES)


def options_in_page(command):
    return set(re.findall(OPTION, SYNOPSES[command]))


def options_in_help(command):
    """Those of its usage lines and its table. Its sentences also name other commands' options."""
    text = output(TOOL, command, "--help")
    usage = re.match(r"Usage:.*\n(?: {7}.*\n)*", text)[0]
    table = re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE)
    return set(re.findall(OPTION, " ".join([usage, *table])))


def complaint(command, *words):
    """The unknown option at the end stops the command before it does anything."""
    done = subprocess.run([TOOL, command, *words, "--unheard-of"], capture_output=True, text=True,
                          timeout=60)
    assert done.returncode == 2, done
    return " ".join(done.stderr.split())


def completions(line):
    script = f""". {ROOT}/docs/tmactl.bash; COMP_WORDS=({TOOL} {line})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _tmactl {TOOL} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    return sorted(output("bash", "-c", script).split())


def test_the_man_page_has_the_tools_commands_and_no_others():
    commands = re.findall(r"^  ([a-z]+) ", output(TOOL, "--help"), re.MULTILINE)
    assert "start" in commands and sorted(SYNOPSES) == sorted(commands)


@every_command
def test_a_commands_entries_have_the_options_of_its_help_and_no_others(command):
    assert options_in_page(command) == options_in_help(command)


@every_command
def test_a_command_takes_the_options_of_its_entries(command):
    assert "no option --unheard-of" in complaint(command)
    assert [option for option in options_in_page(command)
            if f"no option {option}" in complaint(command, option, "--unheard-of")] == []


@pytest.mark.parametrize("command, option, words", [
    (command, *choice) for command, text in SYNOPSES.items()
    for choice in dict.fromkeys(re.findall(r"\*(--[a-z-]+)\* (\*\w+\*(?:\|\*\w+\*)+)", text))])
def test_a_choice_has_the_words_that_the_command_takes_and_no_others(command, option, words):
    taken = re.search(f"{option} takes (.*), not", complaint(command, option, "?"))[1]
    assert set(re.findall(r"\w+", words)) == set(re.split(", | or ", taken))


@every_command
def test_completion_offers_a_commands_own_options_and_no_others(command):
    long = {option for option in options_in_page(command) if option.startswith("--")}
    assert completions(f"{command} --") == sorted({*long, "--help"})


@pytest.mark.parametrize("line, expected", [
    ("sta", ["start", "status"]),
    ("start --cp", ["--cpus"]),
    ("report --format j", ["json"]),
    ("report --per so", ["socket"]),
    ("explain tma_contested", ["tma_contested_accesses"]),
    ("explain tma_bottleneck_big", ["tma_bottleneck_big_code"]),
    ("start --focus tma_false", ["tma_false_sharing"]),
])
def test_completion(line, expected):
    assert completions(line) == expected
