# SPDX-License-Identifier: GPL-2.0
"""The mark `sanitised` does put the tool under ASan, and a finding is not lost."""

import pytest


@pytest.mark.machine(counted_time=True)
@pytest.mark.sanitised
def test_a_fault_in_the_tool_gets_its_own_status_and_a_report(guest):
    assert guest.run("tmactl run -- sh -c 'kill -SEGV $PPID'").status == 86
    reports = "/run/test/.checked/report.*"
    assert "AddressSanitizer: SEGV" in guest.check(f"cat {reports} && rm {reports}")
