"""Runs the cmocka programs, so that one report covers all the tests."""
import subprocess

import pytest

from paths import BUILD, ROOT

HERE = ROOT / "tests/unit"


@pytest.mark.parametrize("name", sorted(source.stem for source in HERE.glob("test_*.c")))
def test_unit(name):
    done = subprocess.run([BUILD / "unit" / name], cwd=ROOT, text=True, timeout=600,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    assert "[       OK ]" in done.stdout
