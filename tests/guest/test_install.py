"""`make install`, DKMS, and what a kernel's installation does with our hook."""
import shutil
import subprocess
from pathlib import Path

import pytest

from machine.image import ROOT, SYSTEM_PATH

# Sapphire Rapids' slots: 10% retiring, 5% bad speculation, 65% front end (55% latency).
FRONT_END_LOAD = {0x00c0: 0.6, 0x0300: 1, 0x0400: 6, 0x8000: 0.6, 0x8100: 0.3, 0x8200: 3.9,
                  0x8300: 1.2, 0x8600: 3.3}


def host(*command, **options):
    done = subprocess.run(list(map(str, command)), text=True, env={"PATH": SYSTEM_PATH},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


class Installation:
    """`make install` with the real DKMS and its hooks, turned away from the host's trees."""

    def __init__(self, top, release, headers):
        self.top, self.release = top, release
        host("make", "-s", "install", f"DESTDIR={top}", cwd=ROOT)
        [self.source] = top.glob("usr/src/tma-*")
        self.version = self.source.name.removeprefix("tma-")
        for directory in f"modules/{release}", "dkms", "bin", "boot":
            (top / directory).mkdir(parents=True)
        (top / "modules" / release / "build").symlink_to(headers)
        (top / "vmlinuz").touch()
        self.dkms = top / "bin/dkms"
        self.dkms.write_text(f"""#!/bin/sh\nexec fakeroot {shutil.which("dkms", path=SYSTEM_PATH)} \
            "$@" --sourcetree {self.source.parent} --dkmstree {top}/dkms --no-depmod \
            --kernelsourcedir {headers} --installtree {top}/modules""")
        self.dkms.chmod(0o755)
        for hook in top.glob("etc/kernel/*/*"):
            hook.write_text(hook.read_text().replace("/lib/modules", f"{top}/modules"))
        host(self.dkms, "add", f"tma/{self.version}")

    def _run(self, *command):
        return host("env", f"PATH={self.dkms.parent}:{SYSTEM_PATH}", *command, cwd="/")

    def kernel_install(self, *arguments):
        [hook] = self.top.glob("etc/kernel/install.d/*.install")
        return self._run(f"KERNEL_INSTALL_PLUGINS={hook}", f"KERNEL_INSTALL_CONF_ROOT={self.top}",
                         f"BOOT_ROOT={self.top}/boot", f"MACHINE_ID={1:032}", "kernel-install",
                         *arguments)

    def install_kernel(self, installer):
        if installer == "kernel-install":
            return self.kernel_install("add", self.release, self.top / "vmlinuz")
        return self._run("run-parts", "--exit-on-error", f"--arg={self.release}",
                         f"--arg={self.top}/vmlinuz", self.top / "etc/kernel/postinst.d")


@pytest.mark.machine(kernel=["6.1", "6.12"])
def test_a_new_kernel_gets_a_module_from_dkms_and_that_runs_the_main_job(guest, tmp_path):
    # On the host, where compiling is fast. Each kernel comes by another way.
    kernel = Path(subprocess.check_output([ROOT / "tests/machine/kernel", guest.spec.kernel],
                                          text=True).strip())
    ours = Installation(tmp_path, (kernel / "release").read_text().strip(), kernel / "build")
    said = ours.install_kernel({"6.1": "dpkg", "6.12": "kernel-install"}[guest.spec.kernel])
    assert "could not be built" not in said
    [log] = tmp_path.glob("dkms/tma/*/*amd64/*/log/make.log")
    assert "warning" not in log.read_text().lower()
    [module] = tmp_path.glob("modules/*/updates/dkms/tma.ko*")
    shutil.rmtree(ours.source)

    tool = tmp_path / "usr/local/bin/tmactl"
    guest.check(f"rmmod tma && insmod {module}")
    assert guest.check("cat /sys/module/tma/version") == f"{ours.version}\n"
    guest.load(FRONT_END_LOAD, [1])
    guest.check(f"{tool} start --cpus 1 && sleep 2", cwd="/")
    [row] = guest.json(f"{tool} report --format json", cwd="/")["rows"]
    assert row["metrics"]["tma_frontend_bound"]["value"] == pytest.approx(65, abs=1)
    assert row["bottleneck"] == "tma_fetch_latency"


@pytest.fixture
def unbuildable(tmp_path):
    headers = tmp_path / "headers"
    (headers / "include").mkdir(parents=True)
    (headers / "Makefile").write_text("%:\n\tfalse\n")
    (headers / ".config").write_text("CONFIG_NET=y\nCONFIG_PERF_EVENTS=y\n")
    return Installation(tmp_path, "9.9", headers)


@pytest.mark.parametrize("installer", ["dpkg", "kernel-install"])
def test_a_kernel_that_we_cannot_build_for_still_installs(unbuildable, installer):
    said = unbuildable.install_kernel(installer)
    assert "Bad return status" in said and "could not be built for Linux 9.9" in said
    host(unbuildable.dkms, "autoinstall", "-k", "9.9")


def test_removing_a_kernel_builds_nothing(unbuildable):
    assert unbuildable.kernel_install("remove", "9.9") == ""
    assert not list(unbuildable.top.rglob("make.log"))


def test_uninstall_removes_every_file_that_install_laid_down(tmp_path):
    host("make", "-s", "install", f"DESTDIR={tmp_path}", cwd=ROOT)
    assert (tmp_path / "usr/local/share/man/man1/tmactl.1").is_file()
    host("make", "-s", "uninstall", f"DESTDIR={tmp_path}", cwd=ROOT)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []
