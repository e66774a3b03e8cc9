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


@pytest.mark.machine(kernel=["6.1", "6.12"])
def test_dkms_builds_the_installed_source_and_that_module_runs_the_main_job(guest, tmp_path):
    # On the host, where compiling is fast, but in trees of its own.
    host("make", "-s", "install", f"DESTDIR={tmp_path}", cwd=ROOT)
    [source] = tmp_path.glob("usr/src/tma-*")
    version = source.name.removeprefix("tma-")
    kernel = Path(subprocess.check_output([ROOT / "tests/machine/kernel", guest.spec.kernel],
                                          text=True).strip())
    release = (kernel / "release").read_text().strip()
    for directory in tmp_path / "dkms", tmp_path / "modules" / release:
        directory.mkdir(parents=True)
    host("fakeroot", "dkms", "install", f"tma/{version}", "--no-depmod",
         "-k", release, "--kernelsourcedir", kernel / "build",
         "--sourcetree", source.parent, "--dkmstree", tmp_path / "dkms",
         "--installtree", tmp_path / "modules", cwd="/")
    [log] = tmp_path.glob("dkms/tma/*/*amd64/*/log/make.log")
    assert "warning" not in log.read_text().lower()
    [module] = tmp_path.glob("modules/*/updates/dkms/tma.ko*")
    shutil.rmtree(source)

    tool = tmp_path / "usr/local/bin/tmactl"
    guest.check(f"rmmod tma && insmod {module}")
    assert guest.check("cat /sys/module/tma/version") == f"{version}\n"
    guest.load(FRONT_END_LOAD, [1])
    guest.check(f"{tool} start --cpus 1 && sleep 2", cwd="/")
    [row] = guest.json(f"{tool} report --format json", cwd="/")["rows"]
    assert row["metrics"]["tma_frontend_bound"]["value"] == pytest.approx(65, abs=1)
    assert row["bottleneck"] == "tma_fetch_latency"


def test_a_kernel_that_we_cannot_build_for_still_installs(tmp_path):
    host("make", "-s", "install", f"DESTDIR={tmp_path}", cwd=ROOT)
    [source] = tmp_path.glob("usr/src/tma-*")
    build = tmp_path / "modules/9.9/build"
    for directory in build / "include", tmp_path / "dkms", tmp_path / "bin":
        directory.mkdir(parents=True)
    (build / "Makefile").write_text("%:\n\tfalse\n")
    (build / ".config").write_text("CONFIG_NET=y\nCONFIG_PERF_EVENTS=y\n")
    # The real DKMS and the installed hook, both turned away from the host's own trees.
    dkms = tmp_path / "bin/dkms"
    dkms.write_text(f"""#!/bin/sh\nexec fakeroot {shutil.which("dkms", path=SYSTEM_PATH)} "$@" \
        --sourcetree {source.parent} --dkmstree {tmp_path}/dkms --kernelsourcedir {build} \
        --installtree {tmp_path}/modules""")
    dkms.chmod(0o755)
    hook = (tmp_path / "etc/kernel/postinst.d/tma").read_text()
    host(dkms, "add", source.name.replace("-", "/", 1))

    said = host("env", f"PATH={dkms.parent}:{SYSTEM_PATH}", "sh", "-c",
                hook.replace("/lib/modules", f"{tmp_path}/modules"), "hook", "9.9")
    assert "Bad return status" in said and "could not be built for Linux 9.9" in said
    host(dkms, "autoinstall", "-k", "9.9")


def test_uninstall_removes_every_file_that_install_laid_down(tmp_path):
    host("make", "-s", "install", f"DESTDIR={tmp_path}", cwd=ROOT)
    assert (tmp_path / "usr/local/share/man/man1/tmactl.1").is_file()
    host("make", "-s", "uninstall", f"DESTDIR={tmp_path}", cwd=ROOT)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []
