# SPDX-License-Identifier: GPL-2.0
"""The systemd units and the alert rules, as their own programs judge them."""

import subprocess

from paths import ROOT


def check(*command):
    done = subprocess.run(command, cwd=ROOT, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_systemd_accepts_the_installed_units(tmp_path):
    check("make", "-s", "install-tool", f"PREFIX={tmp_path}")
    units = sorted(tmp_path.glob("lib/systemd/system/*"))
    assert len(units) == 4
    assert "tmactl-" not in check("systemd-analyze", "verify", "--man=no", *units)
    assert f"ExecStart={tmp_path}/bin/tmactl record" in units[-1].read_text()


def test_the_example_alerts_fire_for_the_right_hosts():
    tools = subprocess.check_output([ROOT / "tests/lib/recordings/prometheus"], text=True).strip()
    assert "SUCCESS" in check(f"{tools}/promtool", "test", "rules",
                              "tests/lib/recordings/alerts-test.yml")
