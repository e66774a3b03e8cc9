# SPDX-License-Identifier: GPL-2.0
"""How the test machine sets itself up on hosts other than this one, played by mock archives."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from machine.image import SYSTEM_PATH
from mock_archive import Archive
from paths import ROOT

pytestmark = pytest.mark.xdist_group("set-up")

DEMO = ("make", "-s", "demo", "BUILD_PACKAGES=mock")
TEST = ("make", "-s", "test", "TEST_PACKAGES=mock")


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    archive = Archive(tmp_path_factory.mktemp("archives") / "debian")
    for suite, version in {"bullseye": "5.10.9", "bookworm": "6.1.9", "trixie": "6.12.9",
                           "stable": "6.12.9", "stable-backports": "7.10.1", "testing": "7.8.9",
                           "unstable": "7.9.9"}.items():
        archive.add_kernel(suite, version)
    archive.add_headers("stable-backports", "7.10.2")
    archive.add_source("bookworm", "qemu", "7.2")
    archive.add_source("trixie", "qemu", "10.0")
    archive.add_package("trixie", "mock")
    archive.add_package("trixie", "huge", installed_kib=3_000_000)
    archive.publish()
    return archive


class Host:
    """A host whose apt has one source, and which notes what it is told to install."""

    def __init__(self, directory, debian):
        self.directory = directory
        self.cache = directory / "cache/tmactl"
        self.bin = directory / "bin"
        for name in ("bin", "lists/partial", "etc/apt.conf.d", "etc/preferences.d",
                     "etc/sources.list.d", "etc/trusted.gpg.d"):
            (directory / name).mkdir(parents=True)
        (directory / "apt.conf").write_text(
            f'Dir::Etc "{directory}/etc"; Dir::State::Lists "{directory}/lists";'
            f'Dir::Cache "{directory}"; APT::Sandbox::User "root";')
        self.environment = {"PATH": f"{self.bin}:{SYSTEM_PATH}", "HOME": str(directory),
                            "XDG_CACHE_HOME": str(self.cache.parent),
                            "APT_CONFIG": str(directory / "apt.conf"),
                            "DEBIAN_KEYRING": str(debian.keyring)}
        self.use(debian, "trixie")
        self.program("sudo", 'exec "$@"')
        self.program("apt-get", f"""case " $* " in
            *" -s "*) ;;
            *" install "* | *" satisfy "*) echo "$*" >>{directory}/installed; exit 100 ;;
            esac
            exec /usr/bin/apt-get "$@" """)

    def use(self, archive, suite):
        shutil.copy(archive.keyring, self.directory / "etc/trusted.gpg.d")
        (self.directory / "etc/sources.list.d/host.list").write_text(
            f"deb {archive.address} {suite} main\n")

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def lack(self, name):
        for directory in "/usr/bin", "/usr/sbin":
            for program in Path(directory).iterdir():
                if not os.path.lexists(self.bin / program.name):
                    (self.bin / program.name).symlink_to(program)
        (self.bin / name).unlink()
        self.environment["PATH"] = str(self.bin)

    def be_a_user(self):
        self.program("id", '[ "$1" = -u ] && echo 1000 || exec /usr/bin/id "$@"')

    def have_free(self, megabytes):
        self.program("df", f"echo Avail Mounted; echo {megabytes} /")

    def run(self, *command):
        return subprocess.run(command, cwd=ROOT, env=self.environment, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=600)

    def installed(self):
        log = self.directory / "installed"
        return log.read_text().splitlines() if log.exists() else []

    def kernel(self, name):
        done = self.run("tests/machine/kernel", name)
        assert done.returncode == 0, done.stderr
        return (Path(done.stdout.strip()) / "vmlinux").read_text()

    def refusal(self, *command):
        """The one sentence with which the command gives up, having installed nothing."""
        done = self.run(*command)
        assert done.returncode != 0 and self.installed() == [], done.stderr
        [sentence] = [line for line in (done.stdout + done.stderr).splitlines()
                      if not re.match(r"make: \*\*\*", line)]
        return sentence


@pytest.fixture
def host(tmp_path, debian):
    return Host(tmp_path, debian)


def test_on_debian_13_a_kernel_is_the_one_that_was_named(host):
    assert host.kernel("6.1") == "6.1.9-amd64"


def test_the_newest_kernel_is_the_highest_of_any_suite_that_has_an_image(host):
    assert host.kernel("newest") == "7.10.1-amd64"


def test_a_suite_that_the_mirror_lacks_is_named_and_the_next_newest_kernel_taken(host, debian):
    mirror = shutil.copytree(debian.directory, host.directory / "mirror")
    shutil.rmtree(mirror / "dists/stable-backports")
    host.environment["DEBIAN_ARCHIVE"] = f"file:{mirror}"
    assert "leaving out Debian's stable-backports" in host.run("tests/machine/kernel",
                                                               "newest").stderr
    assert host.kernel("newest") == "7.9.9-amd64"


def test_on_debian_13_the_emulator_is_built_from_debian_12s_qemu(host):
    # The mock has nothing to patch, so the build stops with the source unpacked.
    host.run("tests/machine/build")
    assert [file.read_text() for file in host.cache.glob("qemu-*/work/source/VERSION")] == ["7.2"]


def test_another_distribution_finds_debians_archive_in_its_debootstrap(host, debian):
    ubuntu = Archive(host.directory / "ubuntu", label="Ubuntu")
    ubuntu.add_kernel("noble", "6.8.0")
    ubuntu.add_package("noble", "debootstrap", files={
        "usr/sbin/debootstrap": f'#!/bin/sh\nDEF_MIRROR="{debian.address}"\n'.encode()})
    ubuntu.publish()
    host.use(ubuntu, "noble")
    assert host.kernel("6.1") == "6.1.9-amd64"
    assert host.installed() == []


def test_an_archive_that_debian_did_not_sign_is_refused(host):
    host.environment["DEBIAN_KEYRING"] = str(Archive(host.directory / "other").keyring)
    done = host.run("tests/machine/kernel", "6.1")
    assert done.returncode == 1 and "bookworm cannot be read" in done.stderr
    assert re.search("signature", done.stderr, re.IGNORECASE)
    assert not list(host.cache.glob("*/vmlinuz"))


def test_a_package_counts_under_a_name_that_it_provides(host):
    # As libglib2.0-0t64 provides libglib2.0-0. No package is called awk.
    assert host.run("scripts/need", "awk", "mock|dpkg").returncode == 0
    assert host.installed() == []


def test_a_fit_host_is_asked_once_for_only_what_it_lacks(host):
    host.have_free(5000)
    host.run(*DEMO)
    [request] = host.installed()
    assert request.endswith(" --no-remove mock")


def test_lint_asks_for_the_libraries_flags_after_it_has_installed_them(host):
    host.program("apt-get", f"touch {host.directory}/installed")
    host.program("pkg-config", f"[ -e {host.directory}/installed ] && echo -I/mock")
    host.program("clang-tidy", 'echo "$@"')
    done = host.run("make", "-s", "lint", "F=tool/main.c", "LINT_PACKAGES=mock", "COZ_FLAGS=")
    assert " -isystem /mock " in done.stdout, done.stderr


@pytest.mark.parametrize("command", [DEMO, TEST], ids=["demo", "test"])
def test_another_architecture_is_refused(host, command):
    host.program("uname", "echo Linux aarch64")
    assert re.search("needs Linux on x86-64.*aarch64", host.refusal(*command))


def test_a_host_without_apt_is_refused(host):
    host.lack("apt-get")
    assert re.search("no apt-get.*container", host.refusal(*DEMO))


def test_a_user_without_sudo_is_told_what_to_have_installed(host):
    host.be_a_user()
    host.lack("sudo")
    assert re.search("there is no sudo.*: mock$", host.refusal(*DEMO))


def test_a_user_whom_sudo_refuses_is_told_what_to_have_installed(host):
    host.be_a_user()
    host.program("sudo", "echo 'user is not in the sudoers file' >&2; exit 1")
    assert re.search("sudo refused.*: mock$", host.refusal(*DEMO))


def test_a_disk_without_room_for_the_cache_is_refused(host):
    host.have_free(300)
    assert "has 300 MB free" in host.refusal(*DEMO)
    assert "has 300 MB free" in host.refusal("tests/machine/kernel", "6.1")


def test_a_disk_without_room_for_the_packages_is_refused(host):
    host.have_free(2900)
    assert "needs at least 3000 MB" in host.refusal("make", "-s", "demo", "BUILD_PACKAGES=huge")


def test_a_package_that_the_host_cannot_get_is_named(host):
    assert "cannot install absent from" in host.refusal("make", "-s", "demo",
                                                        "BUILD_PACKAGES=mock absent")


def test_a_host_that_cannot_reach_its_own_sources_is_refused(host, debian):
    host.use(debian, "gone")
    assert re.search("apt's sources cannot be read.*gone", host.refusal(*DEMO))


def test_a_mirror_without_a_release_that_the_tests_need_is_refused(host, debian):
    mirror = shutil.copytree(debian.directory, host.directory / "mirror")
    shutil.rmtree(mirror / "dists/bullseye")
    host.environment["DEBIAN_ARCHIVE"] = f"file:{mirror}"
    assert re.search("bullseye cannot be read.*DEBIAN_ARCHIVE", host.refusal(*TEST))


@pytest.mark.parametrize("cache, complaint", [
    ("{}/my cache", "no space or colon"),
    ("/run/tmactl-test", "cannot see the host's /run"),
    ("{}/apt.conf/cache", "cannot be written"),
])
def test_a_cache_that_cannot_serve_is_refused(host, cache, complaint):
    host.environment["XDG_CACHE_HOME"] = cache.format(host.directory)
    assert complaint in host.refusal(*DEMO)


@pytest.mark.parametrize("name", ["5.10", "6.1", "newest"])
def test_a_real_kernels_headers_build_a_module_without_the_hosts_compiler(host, name):
    kernel = Path(subprocess.check_output([ROOT / "tests/machine/kernel", name], text=True).strip())
    for program in Path("/usr/bin").iterdir():
        if re.fullmatch(r"(x86_64-linux-gnu-)?(gcc(-\d+)?|cc|as|ld|objcopy)", program.name):
            host.program(program.name, "exit 1")
    source = host.directory / "module"
    source.mkdir()
    (source / "Kbuild").write_text("obj-m := empty.o\n")
    (source / "empty.c").write_text('#include <linux/module.h>\nMODULE_LICENSE("GPL");\n'
                                    'MODULE_DESCRIPTION("empty");\n')
    done = host.run("make", "-s", "-C", kernel / "build", f"M={source}",
                    "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
    assert done.returncode == 0, done.stderr
    [built_with] = re.findall(r"CONFIG_GCC_VERSION=(\d+)\d{4}\n", (kernel / "config").read_text())
    assert name == "newest" or (kernel / "release").read_text().startswith(f"{name}.")
    assert f"GCC: (Debian {built_with}.".encode() in (source / "empty.ko").read_bytes()
