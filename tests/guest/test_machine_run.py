# SPDX-License-Identifier: GPL-2.0
"""tests/machine/run keeps its contract, and the guest does what a server can."""

import subprocess
import time
from pathlib import Path

import pytest

RUN = Path(__file__).resolve().parents[1] / "machine/run"


def run(*arguments, **options):
    return subprocess.run([RUN, *arguments], capture_output=True, timeout=1800, **options)


def test_a_command_has_its_own_files_and_status_and_cannot_write_to_the_host(tmp_path):
    (tmp_path / "file").write_text("host\n")
    data = bytes(range(256)) * 400
    script = ("cat; pwd; cat file; echo guest >file && cat file; id -u; echo \"$1\" >&2; "
              "grep -o ^tma /proc/modules; exit 7")
    done = run("--", "sh", "-c", script, "sh", "two  'words'", input=data, cwd=tmp_path)
    assert done.stdout == data + f"{tmp_path}\nhost\nguest\n0\ntma\n".encode()
    assert done.stderr.endswith(b"two  'words'\n")
    assert done.returncode == 7
    assert (tmp_path / "file").read_text() == "host\n"


def test_a_kernel_crash_fails_the_run_and_is_shown():
    done = run("--no-module", "--", "sh", "-c", "echo c >/proc/sysrq-trigger", input=b"")
    assert (done.returncode, done.stdout) == (125, b"")
    assert b"Kernel panic" in done.stderr


@pytest.mark.parametrize("arguments, complaint", [
    (["--smp", "3,threads=2", "--", "true"], b"bad topology"),
    (["--smp", "4,dies=2", "--", "true"], b"only AMD's sockets"),
    (["--cpu", "zen4", "--smp", "6,dies=2", "--", "true"], b"1, 2, 4... cores"),
    (["--cpu", "p4", "--", "true"], b"invalid choice"),
    (["--kernel", "5.4", "--", "true"], b"no kernel '5.4'"),
    (["--cpu", "clx"], b"name a command"),
])
def test_bad_usage_is_named_before_anything_boots(arguments, complaint):
    done = run(*arguments)
    assert done.returncode == 2
    assert complaint in done.stderr


def test_a_kernel_warning_is_noticed_once(guest):
    guest.check("echo '<4>WARNING: CPU: 0 PID: 1 at a test' >/dev/kmsg")
    assert "at a test" in guest.trouble()
    assert guest.trouble() == ""


@pytest.mark.parametrize("level, line, noticed", [
    (4, "workqueue: work func repair [tma] enqueued on deprecated workqueue", True),
    (6, "tma: something to say", True),
    (4, "tma: loading out-of-tree module taints kernel.", False),
    (6, "tmactl[80]: segfault in /run/test/history.tma", False),
])
def test_any_message_about_the_module_is_noticed(guest, level, line, noticed):
    guest.check(f"echo '<{level}>{line}' >/dev/kmsg")
    guest.reset()
    assert (line in guest.trouble()) == noticed


@pytest.mark.machine(counted_time=True)
def test_counted_time_stands_still_while_the_host_does_something_else(guest):
    def uptime():
        return float(guest.check("cat /proc/uptime").split()[0])

    before = uptime()
    time.sleep(1)
    guest.check("sleep 2")
    assert uptime() - before == pytest.approx(2, abs=0.5)


def test_the_watchdog_runs_and_the_kernels_log_is_whole(guest):
    assert guest.check("cat /proc/sys/kernel/nmi_watchdog") == "1\n"
    assert "Linux version" in guest.check("dmesg | head -n 1")


@pytest.mark.machine(kernel=["6.1", "6.12"])
def test_host_files_and_counting_outlive_hotplug_and_suspend(guest, tmp_path):
    guest.check("cd /sys/devices/system/cpu/cpu1; echo 0 >online; echo 1 >online")
    guest.check("echo 0 >/sys/module/suspend/parameters/pm_test_delay; "
                "echo core >/sys/power/pm_test; echo mem >/sys/power/state; "
                "echo none >/sys/power/pm_test")
    (tmp_path / "new").write_text("after")
    assert guest.check(["cat", tmp_path / "new"]) == "after"
    guest.load({0xc0: 2}, cpus=[1], seconds=0.1).wait()
    truth = guest.json("pmu-load --truth")
    assert truth["0x00c0 0x0"][1] == 2 * truth["cycles"][1] > 0


def test_a_wide_compare_and_exchange_changes_only_the_zero_flag(guest):
    """Of the flags, the program sets none: what is left is ZF, IF and the bit that is always 1."""
    flags = f"{1 << 6 | 1 << 9 | 1 << 1:x}"
    assert guest.check("build/programs/wide-cmpxchg").split() == [flags, flags]
