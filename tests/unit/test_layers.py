# SPDX-License-Identifier: GPL-2.0
"""The check that keeps the tool's includes running one way."""

import subprocess

import pytest

from paths import ROOT


@pytest.mark.parametrize("file, header, complaint", [
    ("render/a.c", "analysis/b.h", None),
    ("source/open.c", "source/module/b.h", None),
    ("source/perf/a.c", "source/common/b.h", None),
    ("os/a.c", "source/b.h", "later layer source"),
    ("topdown/counts/a.h", "topdown/tree/b.h", "later layer topdown/tree"),
    ("source/perf/a.c", "source/module/b.h", "include a backend"),
    ("source/common/a.c", "source/perf/b.h", "include a backend"),
    ("misc/a.c", "util/b.h", "in no layer"),
])
def test_an_include_is_refused_only_if_it_runs_against_the_layers(tmp_path, file, header,
                                                                  complaint):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f'#include "{header}"\n')
    result = subprocess.run([ROOT / "scripts/check-layers", tmp_path], capture_output=True,
                            text=True)
    assert result.returncode == bool(complaint)
    assert complaint in result.stderr if complaint else result.stderr == ""
