# SPDX-License-Identifier: GPL-2.0
"""From the DaemonSet's command, through node_exporter and Prometheus, to the dashboard's panels."""

import json
import os
import re
import shlex
import signal
import urllib.parse

import pytest
import yaml
from pytest import approx

from bandwidth import SKYLAKE, ceilings, traffic
from machine.harness import SCRATCH, TIMEOUT
from paths import ROOT, TOOL
from recordings.loads import load_in
from recordings.monitoring import get, prometheus, query, scrape

DASHBOARD = json.loads((ROOT / "packaging/grafana/tma-dashboard.json").read_text())
POD = yaml.safe_load((ROOT / "packaging/kubernetes/tma-daemonset.yml").read_text())[
    "spec"]["template"]["spec"]
RULES = yaml.safe_load((ROOT / "packaging/prometheus/tma-alerts.yml").read_text())[
    "groups"][0]["rules"]
EXPORT = "/var/lib/prometheus/node-exporter/tma.prom"
MEMORY_BOUND, L3_MISS = 0x8700, 0x412e


def start_container(guest, names, digit, cpu, shares, more):
    """As the kubelet lays it out."""
    namespace, pod, container = names.split("/")
    uid, own = "-".join(digit * length for length in (8, 4, 4, 4, 12)), digit * 64
    guest.check(f"mkdir -p /var/log/containers /var/log/pods/{namespace}_{pod}_{uid}/{container} &&"
                f" touch /var/log/containers/{pod}_{namespace}_{container}-{own}.log")
    load_in(guest, f"kubepods.slice/kubepods-pod{uid.replace('-', '_')}.slice/"
            f"cri-containerd-{own}.scope", shares, cpu, more)


def start_pod(guest):
    """With the namespaces, mounts and capabilities that the manifest gives it."""
    [container] = POD["containers"]
    hosts = {volume["name"]: volume["hostPath"]["path"] for volume in POD["volumes"]}
    root = f"{SCRATCH}/root"
    script = [f"set -e; mkdir {root}; mount -t tmpfs none {root}; cd {root}",
              f"mkdir dev opt proc sys usr; cp {TOOL} opt; PATH=/opt:$PATH",
              "mount --bind /usr usr; mount --bind /dev dev",
              "cp -P /bin /lib /lib64 .; mount -t proc none proc; mount -t sysfs -r none sys"]
    for mount in container["volumeMounts"]:
        host, inside = hosts[mount["name"]], "." + mount["mountPath"]
        script.append(f"mkdir -p {host} {inside}; "
                      f"mount --bind {'-r' * mount.get('readOnly', False)} {host} {inside}")
    added = container["securityContext"]["capabilities"]["add"]
    kept = "".join(f",+{name.lower()}" for name in added)
    script.append(f"mount -o remount,ro {root}; exec chroot . setpriv --no-new-privs "
                  f"--bounding-set=-all{kept} {shlex.join(container['command'])}")
    return guest.start(["unshare", "--mount", "--pid", "--fork", "--cgroup", "--ipc",
                        *["--net"] * (not POD["hostNetwork"]), "sh", "-c", "\n".join(script)])


def watch_exports(guest, folder, count):
    """What node_exporter serves for each, by the time when it was written.

    One command copies them all, since the guest's clock runs on while the host is busy.
    """
    guest.check(f"""cd {SCRATCH}; touch -d @0 export0; for i in $(seq {count}); do
        test $i = 1 || sleep 14
        until test {EXPORT} -nt export$((i - 1)); do sleep 0.1; done
        cp -p {EXPORT} export$i
    done""", timeout=count * TIMEOUT)
    scrapes = {}
    for i in range(1, count + 1):
        when, text = guest.check(f"cd {SCRATCH}; stat -c %.3Y export{i}; cat export{i}").split(
            "\n", 1)
        (folder / "tma.prom").write_text(text)
        os.utime(folder / "tma.prom", (float(when), float(when)))
        scrapes[float(when)] = scrape(folder)
    return scrapes


def expand(text, instance=".*", name=".*"):
    """As Grafana does."""
    return (text.replace("$__rate_interval", "1m").replace("$instance", instance)
            .replace("$name", name))


def draw(address, when, **variables):
    """{TITLE: {LEGEND: VALUE}}"""
    return {panel["title"]: {
        re.sub(r"{{(\w+)}}", lambda found: labels[found[1]], target["legendFormat"]): value
        for target in panel["targets"]
        for labels, value in query(address, expand(target["expr"], **variables), when)}
        for panel in DASHBOARD["panels"] if panel["type"] != "row"}


def choices(address, variable):
    series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
    words = urllib.parse.urlencode({"match[]": expand(series)})
    return json.loads(get(f"{address}/api/v1/label/{label}/values?{words}"))["data"]


@pytest.mark.machine(counted_time=True)
def test_every_panel_shows_what_the_containers_do(guest, tmp_path):
    """Each has a CPU of 2 GHz, with 6 slots and one instruction in a cycle."""
    guest.discard()
    start_container(guest, "batch/etl-7/copy", "a", 0, [10, 5, 75, 10],
                    {MEMORY_BOUND: 3.6, L3_MISS: 0.05})
    start_container(guest, "shop/web-5d8f/nginx", "b", 1, [55, 5, 10, 30],
                    {MEMORY_BOUND: 0.3, L3_MISS: 0.001})
    pod = start_pod(guest)
    pod.wait_for("collecting on")
    scrapes = watch_exports(guest, tmp_path, 5)
    guest.check(f"kill -{signal.SIGTERM} $(pgrep -P {pod.pid})")
    assert pod.wait().status == 0 and len(pod.stderr.splitlines()) == 1

    now = int(max(scrapes)) + 2
    with prometheus(tmp_path, {(host, when): text for when, text in scrapes.items()
                               for host in ("one", "two")}) as address:
        both, panels = draw(address, now), draw(address, now, instance="one", name=".+/.+/.+")
        hosts, names = [choices(address, variable) for variable in DASHBOARD["templating"]["list"]
                        if variable["type"] == "query"]
        pending = {rule["alert"] for rule in RULES
                   if "alert" in rule and query(address, rule["expr"], now)}

    copy, nginx = "batch/etl-7/copy on one", "shop/web-5d8f/nginx on one"
    assert pending == {"TmaNotMeasuring"}, "it has measured one minute of the last ten"
    assert hosts == ["one", "two"] and {"batch/etl-7/copy", "shop/web-5d8f/nginx"} <= set(names)
    assert both["Where the slots go"] == approx(panels["Where the slots go"])
    assert both["Cycles by pod"] == approx({"batch/etl-7": 4e9, "shop/web-5d8f": 4e9}, rel=0.03)
    expected = {
        "Where the slots go": {"tma_frontend_bound": 0.325, "tma_bad_speculation": 0.05,
                               "tma_backend_bound": 0.425, "tma_retiring": 0.2},
        "Cycles by bottleneck": {"tma_memory_bound": 0.5, "tma_fetch_bandwidth": 0.5},
        "Instructions per cycle": {"one": 1},
        "Time lost to contended cache lines": {"one": 0},
        "Memory bandwidth": {},
        "Memory bus in use": {},
        "Share of the host's cycles": {copy: 0.5, nginx: 0.5},
        "Cycles by pod": {"batch/etl-7": 2e9, "shop/web-5d8f": 2e9},
        "Memory traffic caused": {copy: 6.4, nginx: 0.128},
        "Slots spent waiting for memory": {copy: 0.6, nginx: 0.05},
        "Time measured": {"one": (now - min(scrapes)) / 300},
        "Age of the export": {"one": 2},
        "Rows with impossible counts": {"one": 0},
    }
    assert panels == {title: approx(values, rel=0.03, abs=0.01)
                      for title, values in expected.items()}


@SKYLAKE
def test_the_memory_panels_show_each_sockets_traffic(guest, tmp_path):
    guest.load(traffic(0, read=60, write=20) | traffic(1, read=10), cpus=[1])
    guest.check("tmactl start --level 1")
    with ceilings(guest, 100):
        export = f"sleep 1.1; tmactl export --state {SCRATCH}"
        scrapes = {("one", 1.7e9 + 15 * i): guest.check(export) for i in range(3)}
    with prometheus(tmp_path, scrapes) as address:
        panels = draw(address, 1.7e9 + 30)
    first, second = "socket 0 on one", "socket 1 on one"
    assert panels["Memory bandwidth"] == approx({first: 80e9, second: 10e9}, rel=0.02)
    assert panels["Memory bus in use"] == approx({first: 0.8, second: 0.1}, rel=0.02)
