# SPDX-License-Identifier: GPL-2.0
"""The units do their work from inside their sandboxes, under a systemd of the test's own."""

import pytest
from pytest import approx

from machine.harness import SCRATCH
from paths import BUILD, ROOT, TOOL
from recordings.loads import load_in
from recordings.monitoring import samples

pytestmark = pytest.mark.stress

BACK = [10, 5, 75, 10]
CONTAINER = "c" * 64
CGROUP, DOCKER = f"docker/{CONTAINER}", f"/var/lib/docker/containers/{CONTAINER}"
UNITS = "/etc/systemd/system"
INSIDE = "nsenter --all --target $(pgrep -xo systemd)"
BACK_END = 'tma_node_ratio{%s,node="tma_backend_bound",level="1",unit="slots"}'
OPTIONS = f"""START_OPTIONS="--by cgroup --level 1"
RECORD_OPTIONS="--trigger 'tma_backend_bound>50'"
EXPORT_OPTIONS="--per cgroup"
EXPORT_DIRECTORY={SCRATCH}/textfile
"""
# The recorder's sandbox around a profile, which needs all that a trigger can: samples, the
# kernel's symbols and code, and another user's binary.
PROFILE = f"""[Service]
Type=oneshot
Restart=no
ExecStart=
ExecStart=/usr/local/bin/tmactl profile cycles --for 1s -C 0 --top 100 --all --format json
StandardOutput=truncate:{SCRATCH}/profile
"""


def boot_systemd(guest):
    """With our units, and none of the host's."""
    guest.discard()
    guest.check(f"""set -e; cp {TOOL} /usr/local/bin; rm -rf {UNITS}; mkdir -p {UNITS}/service.d
        cd {ROOT}/packaging/systemd
        for unit in *; do sed 's|@BINDIR@|/usr/local/bin|' $unit >{UNITS}/$unit; done
        cd {UNITS}
        for target in sysinit basic shutdown; do echo '[Unit]' >$target.target; done
        printf '[Service]\\nStandardOutput=append:{SCRATCH}/log\\n' >service.d/log.conf""")
    guest.start(f"container=other SYSTEMD_UNIT_PATH={UNITS} SYSTEMD_GENERATOR_PATH=/nonexistent "
                "unshare --pid --fork --mount-proc /lib/systemd/systemd --unit=basic.target",
                cwd="/")
    guest.wait_until(f"{INSIDE} systemctl is-active basic.target")


def systemctl(guest, words):
    guest.check(f"{INSIDE} systemctl {words} || {{ cat {SCRATCH}/log; exit 1; }}")


def export(guest):
    systemctl(guest, "start tmactl-export.service")
    return samples(guest.check(f"runuser -u nobody cat {SCRATCH}/textfile/tma.prom"))


def test_the_sandboxed_units_load_collect_record_investigate_and_export(guest):
    guest.write("/etc/default/tmactl", OPTIONS)
    guest.check(f"rmmod tma && install -d -o nobody {SCRATCH}/textfile")
    boot_systemd(guest)
    guest.check(f"install -d -m 700 -o nobody {DOCKER}")
    guest.write(f"{DOCKER}/config.v2.json", '{"Name": "/orders-db"}')
    load_in(guest, CGROUP, BACK)
    systemctl(guest, "start tmactl-record.service")
    guest.wait_until("test -e /var/lib/tmactl/*.why.txt", timeout=120)
    why = guest.json("cat /var/lib/tmactl/*.why.json")
    assert why["rows"][0]["metrics"]["tma_backend_bound"]["value"] == approx(75, abs=2)
    exported = export(guest)
    assert exported[BACK_END % f'cgroup="/{CGROUP}"'] == approx(0.75, abs=0.02)
    assert any('name="orders-db"' in series for series in exported)
    assert "orders-db" in guest.check("tmactl report /var/lib/tmactl --per cgroup")

    guest.check(f"cp {UNITS}/tmactl-record.service {UNITS}/profile.service && "
                f"mkdir {UNITS}/profile.service.d && "
                f"install -o nobody -m 500 {BUILD}/programs/hot /var/hot")
    guest.write(f"{UNITS}/profile.service.d/profile.conf", PROFILE)
    for load in "/var/hot split 3600", "dd if=/dev/zero of=/dev/null":
        guest.start(f"{INSIDE} taskset -c 0 setpriv --reuid 65534 {load}")
    guest.wait_until("pgrep -x hot && pgrep -x dd")
    systemctl(guest, "start profile.service")
    functions = guest.json(f"sed -n '/^{{/,$p' {SCRATCH}/profile")["functions"]
    assert {"heavy", "read_zero"} <= {function["function"] for function in functions
                                      if function.get("instructions")}

    systemctl(guest, "stop 'tmactl-*'")
    assert guest.json("tmactl status --format json")["state"] == "stopped"
    guest.check("rmmod tma")
    guest.write("/etc/default/tmactl", OPTIONS.replace("--per cgroup", "--per cpu --for 1s"))
    assert export(guest)[BACK_END % 'cpu="1"'] == approx(0.75, abs=0.02)
