# SPDX-License-Identifier: GPL-2.0
"""Other people's perf.data files, from real CPUs, beside Debian's newest perf."""

import json
import re
from collections import defaultdict

import pytest
from test_profile import run

from paths import CHECKED_TOOL, SHARED
from perfdata import spe
from perfdata.readers import dump, nanoseconds, script

FOLDER = SHARED / "perf-data"
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason=f"{FOLDER} is absent")

FILES = sorted({*FOLDER.glob("*/*.data"), *FOLDER.glob("*/perf.data.*")})
RING = FOLDER / "amd-zen4-ibs-c2c/c2c_ring.data"
SEQLOCK = FOLDER / "amd-zen4-ibs-c2c/c2c_seqlock.data"
LOADS = FOLDER / "intel-skx-pebs-loads/perf.data.weight_struct"
WITH_ADDRESSES = [RING, SEQLOCK, LOADS]
NO_TRACE = "--itrace=e"


def each(files):
    return pytest.mark.parametrize("path", files, ids=lambda path: path.name)


def lines(path):
    return json.loads(run(CHECKED_TOOL, "lines", "-i", path, "--format", "json").stdout)


def as_recorded(address, path):
    """The reader moves a 32-bit kernel to the top of the address space."""
    return address % (1 << 32) if path.name.endswith("-3.4") else address


@each(FILES)
def test_each_events_samples_are_those_of_perf_script(path):
    theirs = defaultdict(list)
    for words in script(path, "pid,tid,time,period,event,ip", "-G", NO_TRACE):
        if len(words) == 5 and re.fullmatch(r"-?\d+/-?\d+", words[0]):
            task, time, period, event, ip = words
            theirs[re.sub(":H?:?$", "", event)].append(
                (nanoseconds(time), task, int(period), int(ip, 16)))
    assert theirs
    for event, samples in theirs.items():
        ours = [(one["time"], "{pid}/{tid}".format(**one), one["period"],
                 as_recorded(one["ip"], path)) for one in dump(path, event)]
        assert sorted(ours) == sorted(samples)
        assert [sample[0] for sample in ours] == sorted(sample[0] for sample in ours)


@each(WITH_ADDRESSES)
def test_addresses_sources_and_cpus_are_those_of_perf_script(path):
    theirs = [(nanoseconds(time), int(cpu.strip("[]")), int(address, 16), int(source, 16))
              for cpu, time, address, source, *_ in script(path, "cpu,time,addr,data_src")]
    assert sorted((one["time"], one["cpu"], one["address"], one["source"])
                  for one in dump(path)) == sorted(theirs)


@each(WITH_ADDRESSES)
def test_what_perf_calls_a_hitm_is_a_load_from_a_peer_with_its_latency(path):
    ours = {one["time"]: one for one in dump(path)}
    for words in script(path, "time,data_src,weight"):
        text, one = " ".join(words), ours[nanoseconds(words[0])]
        assert (one["kind"] == "store") == ("OP STORE" in text)
        assert (one["kind"] == "other") == ("OP N/A" in text)
        if "SNP HitM" in text:
            assert (one["kind"], one["latency"]) == ("peer", int(words[-1]))
        if re.search(r"LOAD\|LVL (L1|L2|LFB/MAB) hit", text):
            assert one["kind"] == "hit"


@each(sorted(FOLDER.glob("lbr-small/perf.data.*")))
def test_branch_records_are_those_of_perf_script(path):
    [event] = {words[0].rstrip(":") for words in script(path, "event")}
    theirs = [[[int(address, 16) for address in word.split("/")[:2]] for word in words[1:]]
              for words in script(path, "time,brstack")]
    assert any(theirs) and [one["branches"] for one in dump(path, event)] == theirs


def test_callers_are_perfs_less_one_byte_each():
    path = FOLDER / "lbr-small/perf.data.callgraph_and_branch-3.8"
    chains = []
    for words in script(path, "time,ip"):
        if words and words[0].endswith(":"):
            chains.append([])
        elif words:
            chains[-1].append(int(words[0], 16))
    pairs = [(one["callers"], chain[1:]) for one, chain in zip(dump(path, "cycles"), chains)
             if chain and min(chain) >> 63]
    assert len(pairs) > 100
    assert all(ours == [address - 1 for address in theirs] for ours, theirs in pairs)


def test_the_rings_cursor_is_true_sharing_written_by_cpu_0():
    report = lines(RING)
    line = report["lines"][0]
    assert (report["model"], line["address"], line["sharing"]) == ("ZEN4", "0x624b89b17180", "true")
    assert (line["store_samples"], line["missed_store_samples"]) == (99, 78)
    assert (line["die_samples"], line["remote_samples"]) == (3, 0)
    stores = [access for access in line["accesses"] if access["kind"] == "store"]
    assert {str(access["cpus"]) for access in stores} == {"0"}


@each([SEQLOCK, LOADS])
def test_a_short_recording_is_not_called_free_of_contention(path):
    assert lines(path)["few_samples"]
    assert run(CHECKED_TOOL, "lines", "-i", path).stdout.startswith("Too few samples")


@each([path for path in FILES if path not in WITH_ADDRESSES])
def test_lines_says_what_a_file_of_code_alone_lacks(path):
    assert "no data addresses" in run(CHECKED_TOOL, "lines", "-i", path, status=1).stderr


@each(FILES)
def test_no_local_program_lends_its_names_to_another_hosts(path):
    report = json.loads(run(CHECKED_TOOL, "profile", "-i", path, "--format", "json").stdout)
    assert {row["function"] for row in report["functions"]} == {None}


def test_arms_own_records_decode_as_arm_says(tmp_path):
    """The first is printed from the timestamp of the record before it."""
    records = (FOLDER / "arm-spe-records/records.txt").read_text()
    cases = re.findall(r"bytes (.*)\nmeans (.*)", records)
    trace = spe.Trace()
    for data, _ in cases:
        trace.write(0, bytes.fromhex(re.sub("^71( ..){8} (.*)", r"\2 01", data)))
    trace.flush()
    ours = dump(trace.save(tmp_path / "perf.data"), "arm_spe_0")
    assert len(cases) == 3 and [(one["ip"], one["latency"], one["address"]) for one in ours] == [
        tuple(int((re.search(field, means) or [0, "0"])[1], 0)
              for field in (r"PC (\w+)", r"LAT (\d+) TOT", r"VA (\w+)")) for _, means in cases]
