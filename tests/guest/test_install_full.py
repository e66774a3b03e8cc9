"""Installs for real inside the machine, which takes minutes. Only `make stress` runs it."""
import subprocess

import pytest

from paths import ROOT

pytestmark = pytest.mark.stress

# Sapphire Rapids' slots: 10% retiring, 5% bad speculation, 65% front end.
FRONT_END_LOAD = {0x00c0: 0.6, 0x0300: 1, 0x0400: 6, 0x8000: 0.6, 0x8100: 0.3, 0x8200: 3.9,
                  0x8300: 1.2}
SCRAPED = "/run/test/tma.prom"


def break_headers(guest):
    """Makes every build fail, which is also quick."""
    release = guest.check("uname -r").strip()
    guest.check(f"""cd /lib/modules/{release} && rm build && mkdir -p build/include &&
        printf '%%:\n\tfalse\n' >build/Makefile &&
        printf 'CONFIG_NET=y\nCONFIG_PERF_EVENTS=y\n' >build/.config""")
    return release


def test_make_install_survives_a_failed_build_and_uninstall_leaves_nothing(guest):
    guest.discard()
    release = break_headers(guest)
    # The tool is built already, and checking that takes the guest long.
    installed = guest.run("make -s install MAKE='make -o build/tmactl'", timeout=1800)
    assert installed.status == 0 and "could not be built" in installed.stderr, installed
    assert guest.check("/usr/local/bin/tmactl --version").startswith("tmactl ")
    assert "added" in guest.check("dkms status tma")

    hook = guest.run(["/etc/kernel/postinst.d/tma", release])
    assert hook.status == 0 and "could not be built" in hook.stderr and not hook.stdout
    guest.check(["/etc/kernel/postinst.d/dkms", release])

    guest.check("make -s uninstall")
    assert guest.check("""ls -d /sys/module/tma /usr/local/bin/tmactl /usr/src/tma-* \
        /usr/local/share/man/man1/tmactl.1 /usr/local/share/bash-completion/completions/tmactl \
        /etc/kernel/*/*tma* /var/lib/dkms/tma 2>/dev/null; true""") == ""


def test_the_rpm_packages_install_upgrade_and_leave_nothing(guest):
    guest.discard()
    subprocess.run(["make", "-s", "rpm"], cwd=ROOT, check=True)
    release = break_headers(guest)
    # Debian's rpm knows of no installed package.
    rpm = "rpm --force-debian --nodeps"
    for action in "--install", "--upgrade --replacepkgs":
        done = guest.run(f"{rpm} {action} build/rpm/*.x86_64.rpm build/rpm/*.noarch.rpm",
                         timeout=1800)
        assert done.status == 0 and "could not be built" in done.stderr, done
        assert "added" in guest.check("dkms status tma")
    assert guest.check("/usr/bin/tmactl --version").startswith("tmactl ")
    hook = guest.run(["/usr/lib/kernel/install.d/41-tma.install", "add", release], timeout=900)
    assert hook.status == 0 and "could not be built" in hook.stderr

    guest.check(f"{rpm} --erase tmactl tma-dkms", timeout=900)
    assert guest.check("""ls -d /sys/module/tma /usr/bin/tmactl /usr/src/tma-* /var/lib/dkms/tma \
        /usr/libexec/tma-dkms /usr/lib/kernel/install.d/*tma* 2>/dev/null; true""") == ""


def test_the_packages_install_and_systemd_collects_records_and_exports_from_boot(guest):
    guest.discard()
    subprocess.run(["make", "-s", "deb"], cwd=ROOT, check=True)
    guest.check("rm $(modinfo -n tma) && rmmod tma && depmod && ! modprobe tma")
    guest.check("dpkg -i build/deb/*.deb", timeout=3600)
    assert "/updates/dkms/" in guest.check("modinfo -n tma")
    guest.write("/etc/default/tmactl", 'START_OPTIONS="--level 1"\nEXPORT_DIRECTORY=/run/test\n')
    guest.write("/etc/systemd/system/ours.target",
                "[Unit]\nWants=tmactl-record.service tmactl-export.timer\n")
    # At boot this empties /tmp, where the machine keeps its modules.
    guest.check("ln -s /dev/null /etc/systemd/system/systemd-tmpfiles-setup.service")
    guest.load(FRONT_END_LOAD, [1])
    guest.start("container=other unshare --pid --fork --mount-proc --cgroup "
                "/lib/systemd/systemd --unit=ours.target", cwd="/")
    guest.wait_until(f"test -e {SCRAPED}", timeout=300)

    exported = guest.check(f"grep '^tma_node_ratio.*tma_frontend_bound' {SCRAPED}")
    assert float(exported.split()[-1]) == pytest.approx(0.65, abs=0.01)
    recorded = guest.json("/usr/bin/tmactl report /var/lib/tmactl --per cpu --format json", cwd="/")
    [row] = [row for row in recorded["rows"] if row["scope"] == "cpu1"]
    assert row["metrics"]["tma_frontend_bound"]["value"] == pytest.approx(65, abs=1)

    guest.check("nsenter --all --target $(pgrep -xo systemd) systemctl stop 'tmactl-*'")
    assert guest.json("/usr/bin/tmactl status --format json")["state"] == "stopped"
    guest.check("pkill -KILL -x systemd; dpkg --purge tmactl tma-dkms", timeout=900)
    guest.check("! test -e /sys/module/tma && ! modprobe tma && test -n \"$(ls /var/lib/tmactl)\"")
