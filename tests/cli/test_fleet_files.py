# SPDX-License-Identifier: GPL-2.0
"""The systemd units and the alert rules, as their own programs judge them."""

import subprocess

import pytest

from paths import ROOT
from recordings.monitoring import program


def check(*command):
    done = subprocess.run(command, cwd=ROOT, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    check("make", "-s", "install-tool", f"PREFIX={prefix}")
    return prefix


def test_systemd_accepts_the_installed_units(prefix):
    units = sorted(prefix.glob("lib/systemd/system/*"))
    assert len(units) == 4
    assert "tmactl-" not in check("systemd-analyze", "verify", "--man=no", *units)
    assert f"ExecStart={prefix}/bin/tmactl record" in units[-1].read_text()


@pytest.mark.parametrize("unit, tenths", [("collect", 25), ("record", 42), ("export", 40)])
def test_systemd_finds_the_units_sandboxed(prefix, unit, tenths):
    """An unconfined service scores 9.6 of 10. The limits leave room for other systemd versions."""
    check("systemd-analyze", "security", "--offline=true", f"--threshold={tenths}",
          prefix / f"lib/systemd/system/tmactl-{unit}.service")


def test_the_example_alerts_fire_for_the_right_hosts():
    assert "SUCCESS" in check(program("promtool"), "test", "rules",
                              "tests/lib/recordings/alerts-test.yml")
