# SPDX-License-Identifier: GPL-2.0
"""Where outputs go, who may read them, and how files are named in messages."""

import os
import stat
import subprocess

import pytest

from paths import CHECKED_TOOL
from recordings.format import Recording
from recordings.tool import tmactl

OTHER = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's files")


@pytest.fixture
def flame(tmp_path, monkeypatch):
    """Draws a flame graph into a path."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SUDO_UID", raising=False)
    (tmp_path / "a").write_text("main;work 1\n")
    (tmp_path / "b").write_text("main;work 2\n")
    return lambda path, status=0: tmactl("profile", "--diff", "a", "b", "--flame", path,
                                         status=status)


def link(path, target, owner):
    path.symlink_to(target)
    os.lchown(path, owner, owner)


@as_root
@pytest.mark.parametrize("words", [
    "profile --diff a b --flame", "profile --for 10ms --flame", "profile --for 10ms --folded",
    "roofline -o", "export -o", "export --state", "record -o", "record --dir", "run -o {} true"])
def test_no_output_goes_through_another_users_link(flame, tmp_path, monkeypatch, words):
    (tmp_path / "safe").mkdir()
    (tmp_path / "safe/file").write_text("precious")
    link(tmp_path / "to-file", "safe/file", OTHER)
    link(tmp_path / "to-nothing", "safe/new", OTHER)
    link(tmp_path / "to-dir", "safe", OTHER)
    link(tmp_path / "own", "to-dir/file", 0)
    for path in "to-file", "to-nothing", "to-dir/new", "to-dir/../safe/file", "to-dir/", "own":
        done = tmactl(*(words if "{}" in words else words + " {}").format(path).split(), status=1)
        assert f"is a symbolic link of another user (uid {OTHER})" in done.stderr, path
    assert os.listdir("safe") == ["file"] and (tmp_path / "safe/file").read_text() == "precious"


@as_root
def test_export_does_not_follow_a_link_in_the_collectors_directory(flame, tmp_path):
    (tmp_path / "textfile").mkdir()
    os.chown("textfile", OTHER, OTHER)
    link(tmp_path / "textfile/tma.prom", "../a", OTHER)
    assert "another user" in tmactl("export", "-o", "textfile", status=1).stderr

    os.unlink("textfile/tma.prom")
    link(tmp_path / "own", tmp_path / "a", 0)
    os.link("own", "textfile/tma.prom", follow_symlinks=False)
    assert "another user may have" in tmactl("export", "-o", "textfile", status=1).stderr


@as_root
def test_another_users_file_is_replaced_and_their_pipe_is_refused(flame, tmp_path):
    (tmp_path / "theirs").write_text("old")
    os.chown("theirs", OTHER, OTHER)
    os.link("theirs", "kept")
    flame("theirs")
    assert os.stat("theirs").st_uid == 0 and (tmp_path / "kept").read_text() == "old"
    os.mkfifo("pipe")
    os.chown("pipe", OTHER, OTHER)
    assert "a pipe of another user" in flame("pipe", status=1).stderr


@as_root
def test_under_sudo_the_callers_links_are_followed_and_the_file_is_theirs(flame, tmp_path,
                                                                          monkeypatch):
    os.mkdir("home")
    os.chown("home", OTHER, OTHER)
    link(tmp_path / "short", "home", OTHER)
    monkeypatch.setenv("SUDO_UID", str(OTHER))
    flame("short/f.svg")
    flame("f.svg")
    assert (os.stat("home/f.svg").st_uid, os.stat("f.svg").st_uid) == (OTHER, 0)


def test_ones_own_links_and_descriptors_are_followed(flame, tmp_path):
    os.mkdir("real")
    os.symlink(tmp_path / "real", "dir")
    os.symlink("dir/../real/f.svg", "file")
    flame("file")
    assert os.path.islink("file") and "</svg>" in (tmp_path / "real/f.svg").read_text()
    assert "</svg>" in flame("/dev/stdout").stdout
    flame("/dev/null")
    os.symlink("loop", "loop")
    for path, cause in [("loop", "Too many levels"), ("real", "Is a directory"),
                        ("a/", "Not a directory"), ("new/", "No such file"), ("", "No such file"),
                        ("x" * 256, "too long")]:
        assert cause in flame(path, status=1).stderr
    assert sorted(os.listdir()) == ["a", "b", "dir", "file", "loop", "real"]


def test_it_is_the_file_that_must_be_writable_and_not_its_directory(flame, tmp_path):
    plain_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    os.mkdir("shut")
    (tmp_path / "shut/f.svg").write_text("x" * 100000)
    os.chmod("shut", 0o555)
    (tmp_path / "kept.svg").touch(0o444)
    for path, status in ("shut/f.svg", 0), ("shut/new.svg", 1), ("kept.svg", 1):
        assert subprocess.run([*plain_user, CHECKED_TOOL, "profile", "--diff", "a", "b", "--flame",
                               path], capture_output=True).returncode == status, path
    written = (tmp_path / "shut/f.svg").read_text()
    assert written.startswith("<") and written.endswith("</svg>\n")
    assert stat.S_IMODE(os.stat("shut/f.svg").st_mode) == 0o600


def test_stacks_are_private_whatever_was_there(flame, tmp_path, sampling):
    (tmp_path / "old.svg").touch(0o644)
    flame("old.svg")
    tmactl("profile", "cycles", "--flame", "f.svg", "--folded", "f.txt", "--", "true")
    for name in "old.svg", "f.svg", "f.txt":
        assert stat.S_IMODE(os.stat(name).st_mode) == 0o600


def test_no_output_replaces_an_input(flame, tmp_path, monkeypatch):
    os.symlink("a", "alias")
    for path in "a", "./b", "alias":
        assert "one of the files to compare" in flame(path, status=1).stderr
    (tmp_path / "program").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for command in "run -o", "roofline -o", "profile --folded":
        assert "the program to measure" in tmactl(*command.split(), "program", "--", "program",
                                                  status=1).stderr
        assert "an argument" in tmactl(*command.split(), "a", "--", "cat", "a", status=1).stderr
    with open("a") as given:
        done = subprocess.run([CHECKED_TOOL, "run", "-o", "a", "cat"], stdin=given, text=True,
                              capture_output=True)
    assert done.returncode == 1 and "standard input" in done.stderr
    assert "the same file" in tmactl("profile", "--flame", "x", "--folded", "./x", status=2).stderr
    assert (tmp_path / "a").read_text() == "main;work 1\n"


@pytest.mark.parametrize("content", [None, b"junk", Recording().data + b"junk" * 20])
def test_file_names_are_escaped_in_messages(flame, tmp_path, content):
    name = os.fsdecode("é\x1b[2J\ntmactl: forged".encode() + b"\xff")
    if content:
        (tmp_path / name).write_bytes(content)
    for words in (["report", name], ["diff", name, name], ["profile", "--diff", name, name],
                  ["record", "--dir", f"{name}/x"], ["run", "-o", f"{name}/x", "true"],
                  ["export", "--state", f"{name}/x"]):
        assert r"é\x1b[2J\x0atmactl: forged\xff" in tmactl(*words, status=1).stderr
