# SPDX-License-Identifier: GPL-2.0
"""tmactl roofline with the caches modelled while it measures, which takes a minute."""

import pytest


@pytest.mark.stress
@pytest.mark.machine(cpu="clx", coherence=True, uncore=True)
def test_a_sockets_ceiling_comes_with_that_of_its_busiest_channel(guest):
    guest.discard()
    [kept] = guest.json("tmactl roofline --format json")["ceilings"]["kept"]
    # The model gives the last of six channels 15 parts in 75.
    assert kept["channel_bytes_per_second"] == pytest.approx(kept["bytes_per_second"] / 5, rel=0.01)
