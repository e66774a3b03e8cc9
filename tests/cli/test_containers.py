# SPDX-License-Identifier: GPL-2.0
"""Reports by container, on a recording of a Kubernetes node written from the format's text."""

import hashlib
import html
import re
import uuid

import pytest
from pytest import approx

from recordings import format as tma
from recordings.format import HZ, SECOND, Recording, number, numbers, section, sized
from recordings.tool import as_json, level_1, save, tmactl, unwrapped

START = 1709607600
EVENTS = [*tma.EVENTS, 0x412e]  # the last is a line from beyond the last-level cache
STREAMING, STARVED, CALM = [2, 2, 86, 10], [10, 5, 70, 15], [12, 10, 13, 65]
POD = "checkout-service-7d9f8b6c5d-x2x9k"


def id_of(*names):
    return hashlib.sha256("/".join(names).encode()).hexdigest()


def uid_of(*names):
    return str(uuid.UUID(id_of(*names)[:32]))


def pod_path(namespace, pod):
    return ("/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod"
            f"{uid_of(namespace, pod).replace('-', '_')}.slice")


def path_of(namespace, pod, container, life=""):
    return (f"{pod_path(namespace, pod)}/"
            f"cri-containerd-{id_of(namespace, pod, container + life)}.scope")


def source(who, shares, cpus, gb=0, names=None):
    """A second of a CPU or a cgroup, which keeps `cpus` busy and fetches `gb` from memory."""
    cpu, name = (who + 1, b"") if isinstance(who, int) else (0, who.encode())
    cycles = cpus * HZ
    tally = numbers(0, 40, cycles, cycles, 0.05 * shares[3] * cycles, cycles, 6 * cycles,
                    *(0.06 * cycles * share for share in shares), 0, gb * 1e9 / 64)
    more = number(0) + b"".join(sized(name.encode()) for name in names) if names else b""
    return section(tma.SOURCE, number(cpu) + sized(name) + numbers(SECOND, cycles, 0, 1)
                   + tally + more)


def container(names, shares, cpus, gb=0, life="", named=True):
    return source(path_of(*names, life), shares, cpus, gb, names if named else None)


def recording(*seconds):
    events = [{"name": "", "config": hex(config), "config1": "0x0", "mode": "all", "planned": True}
              for config in EVENTS]
    result = Recording([tma.part(20, keys="cgroup", per_task=True, events=events)])
    for second, sources in enumerate(seconds):
        result.interval(START + second, section(tma.PART, numbers(SECOND)) + section(
            tma.SET, numbers(len(EVENTS), *range(1, len(EVENTS) + 1))) + b"".join(sources))
    return result


# The CPUs were read a little earlier than the keys, which have 20 CPUs' worth.
CPUS = [source(cpu, [8.5, 4.9, 65.35, 21.25], 0.96, 2.5) for cpu in range(20)]
SERVER, PROXY = ("shop", POD, "server"), ("shop", POD, "istio-proxy")
ETL = ("batch", "etl-28934-abcde", "spark")
DOCKER = f"/system.slice/docker-{id_of('registry')}.scope"
KEYS = [container(SERVER, STARVED, 11, 4), container(PROXY, CALM, 1, 0.5),
        container(ETL, STREAMING, 5, 45),
        container(("monitoring", "prometheus-kube-prometheus-stack-0", "istio-proxy"), CALM, 1),
        source(DOCKER, CALM, 0.8, 0.5, ("", "", "registry")),
        source("/system.slice/kubelet.service", CALM, 0.6), source("/", CALM, 0.4),
        source("other", CALM, 0.2)]


@pytest.fixture
def node(tmp_path):
    return save(tmp_path / "node.tma", recording(CPUS + KEYS, CPUS + KEYS))


def by_name(report):
    return {row["name"]: row for row in report["rows"][1:]}


def selected(file, which):
    return {row["scope"] for row in as_json("report", file, "--cgroup", which)["rows"][1:]}


def test_rows_have_names_traffic_and_shares_that_add_up(node):
    rows = by_name(as_json("report", node, "--per", "cgroup"))
    assert {name: (row["share"], row["info"]["memory_traffic"]["value"])
            for name, row in rows.items()} == {
        f"shop/{POD}/server": (55, 4), f"shop/{POD}/istio-proxy": (5, 0.5),
        "batch/etl-28934-abcde/spark": (25, 45), "registry": (4, 0.5), "kubelet.service": (3, 0),
        "monitoring/prometheus-kube-prometheus-stack-0/istio-proxy": (5, 0), "/": (2, 0),
        "other": (1, 0)}
    assert [rows[f"shop/{POD}/server"][member] for member in
            ("scope", "namespace", "pod", "container", "pod_uid", "container_id")] == [
        path_of(*SERVER), *SERVER, uid_of("shop", POD), id_of(*SERVER)]


def test_pods_add_their_containers_up_and_the_rest_keep_their_rows(node):
    rows = by_name(as_json("report", node, "--per", "pod"))
    pod = rows[f"shop/{POD}"]
    assert (pod["scope"], pod["share"], pod["container"]) == (pod_path("shop", POD), 60, None)
    assert pod["info"]["memory_traffic"]["value"] == 4.5
    assert level_1(pod) == approx([(11 * a + b) / 12 for a, b in zip(STARVED, CALM)], abs=0.01)
    assert len(rows) == 7 and sum(row["share"] for row in rows.values()) == approx(100)


def test_the_headline_tells_the_victim_from_the_aggressor(node):
    text = tmactl("report", node, "--per", "cgroup").stdout
    # 11 * 70 of 11 * 70 + 5 * 86 + 4 * 13.
    assert (f"shop/{POD}/server has most of it, 62%, with 55% of the cycles. Of the memory traffic,"
            " 90% (45 GB/s) comes from batch/etl-28934-abcde/spark.") in unwrapped(text)
    leaders = as_json("report", node, "--per", "cgroup")["rows"][0]["leaders"]
    assert (leaders["cost"]["scope"], leaders["memory_traffic"]["scope"]) == (
        path_of(*SERVER), path_of(*ETL))


def test_each_row_is_one_line_whose_name_can_be_given_back(node):
    text = tmactl("report", node, "--per", "cgroup").stdout
    assert max(map(len, text.splitlines())) <= 80
    table = re.findall(r"^(\S+) +([\d.]+) +([\d.]+) +[\d.]+(?: +\d+){4}  \S", text, re.MULTILINE)
    assert [figures for _, *figures in table[1:3]] == [["55.0", "4.00"], ["25.0", "45.0"]]
    assert len(table) == 1 + len(KEYS) and table[1][0].endswith("x2x9k/server")
    assert selected(node, table[1][0]) == {path_of(*SERVER)}


def test_traffic_that_was_not_counted_is_missing_and_not_zero(tmp_path):
    old = save(tmp_path / "old.tma", Recording([tma.part(keys="cgroup")]).interval(
        START, tma.body(tma.source(0, STARVED) + tma.source(DOCKER.encode(), STARVED))))
    row = by_name(as_json("report", old, "--per", "cgroup"))[id_of("registry")[:12]]
    assert row["info"]["memory_traffic"]["value"] is None
    text = tmactl("report", old, "--per", "cgroup").stdout
    assert re.search(r"100.0 +- ", text) and "which was not counted" in unwrapped(text)


def test_which_is_a_path_a_unit_an_id_or_a_name(node):
    server, pod = {path_of(*SERVER)}, {path_of(*SERVER), path_of(*PROXY)}
    uid, kubelet = uid_of("shop", POD), {"/system.slice/kubelet.service"}
    for which, expected in [
            (id_of(*SERVER), server), (id_of(*SERVER)[:5].upper(), server), ("server", server),
            (f"containerd://{id_of(*SERVER)}\r\n", server), (f"{POD}/server", server),
            (f"shop/{POD}/server", server), (f"0::{path_of(*SERVER)}", server), (uid, pod),
            (uid.replace("-", "_"), pod), (f"pod-{uid[:8]}", pod), (POD, pod), (f"shop/{POD}", pod),
            (f"/sys/fs/cgroup{pod_path('shop', POD)}/", pod), ("registry", {DOCKER}),
            ("kubelet", kubelet), ("kubelet.service", kubelet),
            ("system.slice", {DOCKER, *kubelet})]:
        assert selected(node, which) == expected, which
    assert f"shop/{POD} is waiting" in unwrapped(tmactl("report", node, "--cgroup", uid).stdout)


def test_only_the_root_has_other(node):
    assert "other" in selected(node, "/") and len(selected(node, "/")) == len(KEYS)
    assert "other" not in selected(node, "/kubepods.slice")
    for which, warned in ("/", False), ("/kubepods.slice", True):
        assert ("may belong here" in str(as_json("report", node, "--cgroup", which))) == warned


def test_none_or_several_are_refused_with_the_way_on(node):
    several = tmactl("report", node, "--cgroup", "istio-proxy", status=1).stderr
    assert "fits 2 cgroups" in several and id_of(*PROXY)[:12] in several
    for which in "nginx", "/kubepods", f"batch/{POD}", "a/b/c/d", "://":
        assert f"'{which}'" in tmactl("report", node, "--cgroup", which, status=1).stderr
    assert "--cgroup takes" in tmactl("report", node, "--cgroup", " ", status=2).stderr


@pytest.mark.parametrize("command", ["why", "lines", "profile", "top"])
def test_a_live_command_refuses_a_cgroup_that_is_not_there(command):
    assert re.search("no cgroup", tmactl(command, "--cgroup", "no-such-thing", status=1).stderr)
    other = ["--per", "cpu"] if command == "top" else ["-p", "1"]
    assert "cgroup" in tmactl(command, "--cgroup", "/", *other, status=2).stderr


def test_a_name_covers_the_time_before_it_was_known_and_after_a_restart(tmp_path):
    stranger = container(ETL, STREAMING, 7, named=False)
    file = save(tmp_path / "restart.tma", recording(
        [container(SERVER, CALM, 1, named=False), stranger], [container(SERVER, CALM, 2)],
        [container(SERVER, CALM, 4, life="2")]))
    report = as_json("report", file, "--cgroup", "server")
    assert report["rows"][0]["cycles"] == 7 * HZ
    assert set(by_name(report)) == {
        f"shop/{POD}/server ({id_of('shop', POD, name)[:6]})" for name in ("server", "server2")}


def test_names_that_would_be_cut_alike_stay_whole_and_stay_text(tmp_path):
    file = save(tmp_path / "alike.tma", recording(
        [container((namespace, POD, "<b>\x1b[2J"), STARVED, 1) for namespace in ("dev", "prod")]))
    text = tmactl("report", file, "--per", "cgroup").stdout
    assert all(f"\n{namespace}/{POD}/<b>\\x1b[2J\n" in text for namespace in ("dev", "prod"))
    assert "/<b>" not in tmactl("report", file, "--per", "cgroup", "--format", "html").stdout


def test_the_page_has_each_rows_name_share_and_traffic_and_folds_its_path_away(node):
    page = tmactl("report", node, "--per", "cgroup", "--format", "html").stdout
    line, inside = re.search(r'<summary class="line">(<span class="name">batch/.*?)</summary>(.*)',
                             page).groups()
    assert html.unescape(re.sub("<.*?>", " ", line)).split()[:3] == ["/".join(ETL), "25.0%", "45.0"]
    assert path_of(*ETL) in inside


def test_a_cpu_that_was_not_held_has_no_data_and_is_not_idle(tmp_path):
    file = save(tmp_path / "offline.tma", Recording([tma.part(3)]).interval(START, tma.body(
        tma.source(0, STARVED) + tma.source(1, CALM, 0) + tma.source(2, CALM, 0, seconds=0))))
    rows = as_json("report", file, "--per", "cpu")["rows"]
    assert [(row["verdict"], row["cycles"]) for row in rows[2:]] == [
        ("idle", 0), ("too_little_data", None)]
    text = tmactl("report", file, "--per", "cpu").stdout
    assert re.search(r"^cpu2 .* no data$", text, re.MULTILINE) and "Idle       CPU 1\n" in text
    assert "no data for CPU 2" in tmactl("report", file).stdout
