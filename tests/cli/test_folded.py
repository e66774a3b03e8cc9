# SPDX-License-Identifier: GPL-2.0
"""Folded stacks as other tools write them and as people save them."""

import pytest

from recordings.tool import as_json, tmactl

STACKS = "app;main;parse(a, b) 600\napp;main;sort 400\n"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "before").write_text("app;main;parse(a, b) 1\napp;main;sort 9\n")
    return tmp_path / "before", tmp_path / "after"


@pytest.mark.parametrize("content", [
    STACKS.replace("\n", "\r").encode(), STACKS.encode("utf-8-sig"), STACKS.encode("utf-16"),
    STACKS.replace("\n", " \n  ").encode(), STACKS.replace(" 6", "\t6").encode(),
    STACKS.replace(" 4", "\xa0  4").encode(), f"# samples 1000\n{STACKS}".encode(),
    STACKS.replace("600", "6e2").strip().encode()],
    ids=["cr", "bom", "utf-16", "indented", "tab", "no-break", "comment", "exponent"])
def test_a_file_gives_the_same_shares_however_it_was_saved(files, content):
    files[1].write_bytes(content)
    rows = as_json("profile", "--diff", *files)["functions"]
    assert sorted((row["function"], row["before"], row["after"]) for row in rows) == [
        ("parse(a, b)", 10, 60), ("sort", 90, 40)]


def test_two_columns_are_refused_and_a_name_may_end_in_a_number(files):
    files[1].write_text("main;parse 10 60\nmain;sort 90 40\n")
    assert "two columns" in tmactl("profile", "--diff", *files, status=1).stderr
    files[1].write_text("main;sort 40\nworker 7 60\n")
    done = tmactl("profile", "--diff", *files)
    assert "worker 7" in done.stdout and "line 2 ends in two numbers" in done.stderr


def test_a_file_past_the_limit_is_refused_and_so_is_an_endless_one(files):
    with files[1].open("wb") as sparse:
        sparse.truncate((256 << 20) + 1)
    for path in files[1], "/dev/zero":
        assert "larger than 256 MiB" in tmactl("profile", "--diff", files[0], path,
                                               status=1).stderr
