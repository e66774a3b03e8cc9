# SPDX-License-Identifier: GPL-2.0
"""What tmactl latency says of names that it cannot probe. None gets as far as the kernel."""

import subprocess

import pytest

from paths import BUILD, CHECKED_TOOL

REQUESTS, ORDERS = BUILD / "programs/requests", BUILD / "programs/orders"


def refusal(*words, status=1):
    done = subprocess.run([CHECKED_TOOL, "latency", *words], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    return done.stderr


def changed(tmp_path, *options):
    subprocess.run(["objcopy", *options, REQUESTS, tmp_path / "server"], check=True)
    return tmp_path / "server"


@pytest.mark.parametrize("words, message", [
    ([], "needs the name of a function"),
    (["serve"], "Give -p PID, a command"),
    (["serve", "reply", "-p", "1"], "does not expect 'reply'"),
    (["serve", "--budget", "0", "-p", "1"], "--budget"),
    (["serve", "--budget", "5%%", "-p", "1"], "not '5%%'"),
    (["serve", "--budget", "101%", "-p", "1"], "from 1 to 100"),
    (["libc:", "--", REQUESTS], "names no function"),
    (["shop:order__start", "--", REQUESTS], "--until"),
    (["order__start", "--until", "shop:order-start", "--", REQUESTS], "another place"),
])
def test_bad_usage_names_what_is_missing(words, message):
    assert message in refusal(*words, status=2)


@pytest.mark.parametrize("name, message", [
    ("checksum", "checksum has no calls of its own: it is inlined into unused"),
    ("serv", "Did you mean serve"),
    ("requests:rehsah", "Did you mean rehash?"),
    ("order__strat", "Did you mean shop:order__start?"),
    ("libc:serve", "no function or USDT probe 'serve' in /"),
    ("libnone:serve", "'libnone' is no program or library"),
    ("/etc/passwd:serve", "'/etc/passwd' is no program or library"),
    ("memcpy", "one of several versions"),
    ("libc.so.6:_exit", "_exit never returns"),
])
def test_a_name_that_cannot_be_probed_gets_its_reason(name, message):
    assert message in refusal(name, "--", REQUESTS, "even", "1")


def test_a_name_in_two_classes_lists_both():
    text = refusal("total()", "--", ORDERS)
    assert "shop::Cart::total" in text and "shop::Stock::total" in text


def test_behind_a_wrapper_it_is_the_program_that_is_searched_and_named():
    assert "inlined into unused" in refusal("checksum", "--", "nice", REQUESTS)
    assert f"in {REQUESTS.resolve()} or" in refusal("serv", "--", "nice", REQUESTS)
    assert "no function or USDT probe 'none'" in refusal("libstdc++:none", "--", "nice", ORDERS)


def test_the_call_operators_brackets_are_part_of_its_name(tmp_path):
    (tmp_path / "two.cc").write_text("struct A { void operator()() {} }; int main() { A()(); "
                                     "struct B { void operator()() {} }; B()(); }")
    subprocess.run(["g++", "-o", "two", "two.cc"], cwd=tmp_path, check=True)
    for name in "operator()", "operator()()":
        assert "A::operator()" in refusal(name, "--", tmp_path / "two")


def test_a_stripped_program_is_called_so(tmp_path):
    assert "stripped: install its debug symbols" in refusal("rehash", "--", changed(tmp_path, "-S"))


@pytest.mark.parametrize("name", ["serve", "main.absent"])
def test_go_is_refused_whether_it_has_the_name_or_not(tmp_path, name):
    program = changed(tmp_path, "--add-section", ".go.buildinfo=/etc/passwd")
    assert "is a Go program" in refusal(name, "--", program)


def test_code_that_cannot_be_read_gets_no_return_probe_where_exceptions_fly(tmp_path):
    (tmp_path / "odd.cc").write_text(
        'asm(".type odd, @function; odd: ret; .byte 6; .size odd, 2"); int main() { throw 1; }')
    subprocess.run(["g++", "-o", "odd", "odd.cc"], cwd=tmp_path, check=True)
    assert "not safe: the program can throw exceptions" in refusal("odd", "--", tmp_path / "odd")


def test_a_running_process_is_searched_by_its_mappings(tmp_path):
    program = tmp_path / "nap"
    subprocess.run(["cp", "/bin/cat", program], check=True)
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"\n")
        process.stdin.flush()
        process.stdout.readline()
        program.unlink()
        assert "one of several versions" in refusal("strlen", "-p", str(process.pid))
        assert f"in {program} (deleted) or its" in refusal("absent", "-p", str(process.pid))


def test_a_command_is_not_run_for_a_wrong_name(tmp_path):
    refusal("absent", "--", "touch", tmp_path / "ran")
    assert not (tmp_path / "ran").exists()
    assert "no such program" in refusal("main", "--", tmp_path / "absent")
