# SPDX-License-Identifier: GPL-2.0
"""tmactl diff, on runs whose shares and times are made up, and so known."""

import math

import pytest
from pytest import approx

from recordings import format as tma
from recordings.format import Recording
from recordings.tool import as_json, save, tmactl, unwrapped

SLOW, FAST = [10, 5, 70, 15], [30, 5, 15, 50]
# Of Student's t, from the tables.
T_2, T_4 = 4.303, 2.776


def runs(path, *each, parts=(), **members):
    recording = Recording(parts, command=["./sort", "big.txt"], **members)
    for run in each:
        recording.run(*run)
    return save(path, recording)


def printed(path, lines):
    """As perf stat prints percentages."""
    path.write_text(" Performance counter stats for 'db':\n\n" + "".join(
        f"        #  {line}\n" for line in lines))
    return path


@pytest.fixture
def pair(tmp_path):
    """Twice as fast, for the same instructions; yet the front end's share has trebled."""
    return (runs(tmp_path / "a.tma", *[(seconds, SLOW, 2 / seconds) for seconds in (1.9, 2, 2.1)]),
            runs(tmp_path / "b.tma", *[(seconds, FAST, 2 / seconds) for seconds in (0.9, 1, 1.1)]))


def test_it_gives_shares_amounts_and_the_bottlenecks_move(pair):
    diff = as_json("diff", *pair)
    row, = diff["rows"]
    assert row["bottleneck"] == {"before": "tma_backend_bound", "after": "tma_frontend_bound",
                                 "moved": True}
    front = row["metrics"]["tma_frontend_bound"]
    assert (front["before"], front["after"], front["change"]) == approx((10, 30, 20))
    assert front["significant"] is True and front["unit"] == "slots"
    assert row["metrics"]["tma_bad_speculation"]["significant"] is False
    assert diff["amounts"]["time"] == approx({
        "before": 2, "after": 1, "change": -1, "percent": -50, "significant": True,
        "noise": T_4 * math.sqrt(2 * 0.1**2 / 3)})
    assert diff["amounts"]["cycles"]["change"] == approx(-tma.HZ)
    assert diff["amounts"]["instructions"]["significant"] is False
    assert row["info"]["ipc"]["after"] == approx(2)
    assert diff["warnings"] == [] and len(diff["before"]["runs"]) == 3


def test_the_text_says_it_in_a_sentence_and_80_columns(pair):
    text = tmactl("diff", *pair).stdout
    assert max(map(len, text.splitlines())) <= 80
    for words in ["It took 50.0% less time.", "./sort big.txt, 3 runs",
                  "The bottleneck moved from tma_backend_bound to tma_frontend_bound.",
                  "! time 2.000 s 1.000 s -50.0% +-11.3%", "! cycles 4 G 2 G -50.0%",
                  "! tma_frontend_bound 10.0% 30.0% +20.0"]:
        assert words in unwrapped(text)
    assert "! tma_bad_speculation" not in text


def test_a_change_too_small_to_show_is_not_marked(tmp_path):
    before = runs(tmp_path / "a.tma", (1, SLOW, 1))
    for ipc, line in (1.001, " ipc 1.00 1.00 +0.00"), (1.01, "! ipc 1.00 1.01 +0.01"):
        text = unwrapped(tmactl("diff", before, runs(tmp_path / "b.tma", (1, SLOW, ipc))).stdout)
        assert line in text and ("! ipc" in text) == ("!" in line)


def test_a_change_within_the_scatter_of_the_runs_is_noise(tmp_path):
    before = runs(tmp_path / "a.tma", *[(1, [front, 0, 50 - front, 50]) for front in (20, 25, 30)])
    after = runs(tmp_path / "b.tma", (1, [31, 0, 19, 50]))
    front = as_json("diff", before, after)["rows"][0]["metrics"]["tma_frontend_bound"]
    assert (front["change"], front["significant"]) == (approx(6), False)
    assert front["noise"] == approx(T_2 * 5 * math.sqrt(1 + 1 / 3))
    gate = tmactl("diff", before, after, "--fail-on", "frontend_bound>+5", status=1)
    assert "+6.00 points, which is within the noise" in gate.stderr


def test_a_side_without_an_interval_does_not_hide_the_error_of_the_other(tmp_path):
    before = runs(tmp_path / "a.tma", *[(1, SLOW)] * 3)
    after = printed(tmp_path / "b", [f"{share} % {name}" for name, share
                                     in zip(tma.LEVEL_1, [10.2, 5.0, 69.8, 15.0])])
    front = as_json("diff", before, after)["rows"][0]["metrics"]["tma_frontend_bound"]
    # The runs agree exactly, but PERF_METRICS has only eight bits for a share.
    assert front["noise"] >= 100 / 256
    assert (front["change"], front["significant"]) == (approx(0.2, abs=0.01), False)


def test_single_runs_do_not_claim_to_know_the_noise_of_time(tmp_path):
    files = runs(tmp_path / "a.tma", (1, SLOW)), runs(tmp_path / "b.tma", (1.01, SLOW))
    time = as_json("diff", *files)["amounts"]["time"]
    assert (time["percent"], time["noise"], time["significant"]) == (approx(1), None, None)
    assert "1.0% more time, which may be noise" in tmactl("diff", *files).stdout


def test_a_node_without_a_value_has_no_change_and_a_reason(pair):
    node = as_json("diff", *pair)["rows"][0]["metrics"]["tma_lcp"]
    assert [node[key] for key in ("before", "after", "change", "significant")] == [None] * 4
    assert node["reason"].startswith("before: ")


@pytest.mark.parametrize("limit, status, words", [
    ("tma_frontend_bound>+5", 1, "tma_frontend_bound changed by +20.00 points"),
    ("tma_frontend_bound > +25", 0, ""),
    ("tma_backend_bound>+5", 0, ""),
    ("tma_backend_bound<-50", 1, "-55.00 points"),
    ("time>+10%", 0, ""),
    ("cycles<=-49%", 1, "cycles changed by -50.00%"),
    ("ipc>+50%", 1, "ipc changed by +100.00%"),
    ("tma_lcp>+5", 1, "tma_lcp cannot be compared"),
    ("tma_frontend_bond>+5", 2, "tma_frontend_bound"),
    ("tma_frontend_bound>5", 2, "with its sign"),
    ("tma_frontend_bound>+5%", 2, "in points"),
    ("time>+5", 2, "in percent"),
    ("time>+nan%", 2, "--fail-on takes"),
])
def test_fail_on_sets_the_exit_status(pair, limit, status, words):
    done = tmactl("diff", *pair, "--fail-on", limit, status=status)
    assert words in done.stderr and bool(done.stderr) == bool(status)
    assert ("The bottleneck moved" in done.stdout) == (status != 2)


def test_json_has_each_limits_result(pair):
    diff = as_json("diff", *pair, "--fail-on", "time>+1%", "--fail-on", "lcp>+1", "--fail-on",
                   "retiring>+1", status=1)
    assert [gate["result"] for gate in diff["fail_on"]] == ["passed", "unknown", "failed"]


def test_it_warns_of_other_models_formulas_modes_and_failed_runs(tmp_path, pair):
    other = runs(tmp_path / "c.tma", (1, FAST, 1, 3),
                 parts=[tma.part(model="ICX", formulas="Intel TMA 4.8", mode="user")])
    text = unwrapped(tmactl("diff", pair[0], other).stdout)
    for words in ["The CPU models differ: SPR before, ICX after",
                  "formula versions differ: Intel TMA 5.2 before, Intel TMA 4.8 after",
                  "both modes before, and of user mode after", "failed after, with status 3"]:
        assert words in text


def test_two_times_of_one_recording_are_compared_by_their_rates(tmp_path):
    file = save(tmp_path / "a.tma", Recording().steady(3600, 60, SLOW).steady(7200, 30, FAST))
    diff = as_json("diff", file, "--at", "01:00", "--at", "02:00", "--fail-on", "time>+1%",
                   status=1)
    assert diff["per_second"] and diff["amounts"]["cycles"]["percent"] == approx(0)
    assert diff["rows"][0]["metrics"]["tma_retiring"]["change"] == approx(35)
    assert diff["fail_on"][0]["result"] == "unknown"


def test_a_side_can_be_what_perf_stat_printed(tmp_path, pair):
    names = ["slots", "topdown-fe-bound", "topdown-bad-spec", "topdown-be-bound",
             "topdown-retiring"]
    saved = tmp_path / "perf.csv"
    saved.write_text("".join(f"{share * 10**8},,{name},1000000000,100.00,,\n"
                             for name, share in zip(names, [100, *FAST])))
    diff = as_json("diff", pair[0], saved, "--model", "SPR")
    assert diff["rows"][0]["metrics"]["tma_backend_bound"]["change"] == approx(-55)
    assert diff["amounts"]["instructions"]["change"] is None


@pytest.mark.parametrize("below, moved", [("", False), ("5.0 % tma_memory_bound\n", True)])
def test_a_bottleneck_has_not_moved_if_one_side_was_only_measured_deeper(tmp_path, below, moved):
    level_1 = ("70.0 % tma_backend_bound\n10.0 % tma_frontend_bound\n15.0 % tma_retiring\n"
               "5.0 % tma_bad_speculation\n")
    for name, more in ("a", below), ("b", "60.0 % tma_memory_bound\n"):
        printed(tmp_path / name, (level_1 + more).splitlines())
    assert as_json("diff", tmp_path / "a", tmp_path / "b")["rows"][0]["bottleneck"] == {
        "before": "tma_backend_bound", "after": "tma_memory_bound", "moved": moved}


def test_a_hybrids_core_types_are_compared_each_with_its_own(tmp_path):
    def hybrid(name, shares):
        counts = tma.body(tma.source(0, shares)) + tma.body(b"")
        return save(tmp_path / name, Recording([tma.part(model="ADL"), tma.part(model="ADL-E")])
                    .interval(3600, counts))

    big, small = as_json("diff", hybrid("a.tma", SLOW), hybrid("b.tma", FAST))["rows"]
    assert (big["scope"], small["scope"]) == ("cpu_core", "cpu_atom")
    assert big["metrics"]["tma_retiring"]["change"] == approx(35)
    assert small["metrics"]["tma_retiring"]["change"] is None


def test_it_needs_two_sides(pair):
    assert "two files" in tmactl("diff", pair[0], status=2).stderr
    assert "--at twice" in tmactl("diff", *pair, "--at", "03:00", status=2).stderr
    assert "cannot open" in tmactl("diff", pair[0], "missing.tma", status=1).stderr
