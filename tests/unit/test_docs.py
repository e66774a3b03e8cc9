# SPDX-License-Identifier: GPL-2.0
"""The manual's links lead somewhere, and so does every mention of one of its pages."""

import re

import pytest

from paths import ROOT

FOLDERS = ".ci docs examples kmod mk packaging scripts tests tool uapi".split()
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def links(page):
    """Each relative link, with the file and the anchor that it names."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [link for link, target, anchor in links(page)
            if not target.exists() or anchor and anchor not in anchors(target)]


def absent_pages(text):
    named = re.findall(r"(?<![\w.-]/)(?<![\w-])docs/[\w./*-]*[\w*]", text)
    return [path for path in named if not any(ROOT.glob(path))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_to_files_and_headings_that_exist(page):
    assert broken_links(page) == []


def test_the_readme_links_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {target for _, target, _ in links(readme)} == {readme}


def test_every_page_that_the_tree_names_exists():
    files = [*ROOT.iterdir(), *(file for name in FOLDERS for file in (ROOT / name).rglob("*"))]
    absent = {str(file.relative_to(ROOT)): absent_pages(file.read_text(errors="replace"))
              for file in files if file.is_file() and file.suffix != ".pyc"}
    assert {file: paths for file, paths in absent.items() if paths} == {}


def test_broken_references_are_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# One: `two`\n[a](#one-two) [b](a.md#three) [c](b.md) [d](https://x.test/)\n")
    assert broken_links(page) == ["a.md#three", "b.md"]
    gone = "/".join(["docs", "gone.md"])
    assert absent_pages(f"See docs/cpus.md, and {gone}.") == [gone]
