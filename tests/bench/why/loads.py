# SPDX-License-Identifier: GPL-2.0
"""The loads and their truth, which follows from what each program does."""

import dataclasses

PROGRAM = "build/bench/why-load"
REAL = "tests/bench/why/real"
CONTEND = "build/examples/contend"
STORM = "build/examples/mount-storm"
WAITING = "build/programs/waiting"
CGROUP = "/sys/fs/cgroup/pod"
FOR_EVER = 86400


@dataclasses.dataclass(frozen=True)
class Truth:
    """What the verdict must hold. Any one member of a tuple will do, and an empty one asks nothing.
    """

    kind: str
    nodes: tuple[str, ...] = ()  # shell patterns, without tma_
    symbol: str = ""  # of the line
    sharing: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # all of these are in the summary


@dataclasses.dataclass(frozen=True)
class Load:
    name: str
    truth: Truth | None  # None: healthy, so anything but contention or a lock
    command: str  # for sh; prints "running", and ends only if it fails
    settle: int = 200_000  # instructions on each CPU until it is steady
    waits: bool = False  # leaves most CPUs idle
    computes: bool = False  # but not all, so that a long run is dear to emulate
    append: str = ""  # kernel arguments, and so a boot of its own
    held_out: bool = False


TRUE = ("true",)
FALSE = ("false",)
# What lies beside a kernel's lock is not ours to choose.
KERNEL = ("true", "mixed")

MISPREDICTS = ("branch_mispredicts", "*_mispredicts", "mispredicts_resteers")
DRAM = ("dram_bound", "l3_miss_bound")
DRAM_LATENCY = (*DRAM, "mem_latency", "local_mem", "remote_mem")
# The machine cannot say which kind of instruction retired.
RETIRING = ("retiring", "*_operations", "other_light_ops", "few_uops_instructions")


def line(symbol: str, sharing: tuple[str, ...]) -> Truth:
    return Truth("contention", symbol=symbol, sharing=sharing)


def nameless_line(sharing: tuple[str, ...], *functions: str) -> Truth:
    return Truth("contention", sharing=sharing, functions=functions)


def bottleneck(function: str, *nodes: str) -> Truth:
    return Truth("bottleneck", nodes, functions=(function,))


def own(name: str, truth: Truth | None) -> Load:
    return Load(name, truth, f"{PROGRAM} {name}")


def contend(name: str, mode: str, truth: Truth | None) -> Load:
    return Load(name, truth, f"{CONTEND} {mode} $(nproc) {FOR_EVER}")


def waiting(name: str, mode: str, kind: str, *words: str, computes: bool = False) -> Load:
    return Load(name, Truth(kind, words=words), f"{WAITING} {mode}", waits=True, computes=computes)


def real(name: str, settle: int) -> Load:
    return Load(name, None, f"{REAL} {name}", settle)


def hold_out_every_third(*loads: Load) -> list[Load]:
    """Add new loads at the end, so that the others stay on their side."""
    return [dataclasses.replace(load, held_out=place % 3 == 2) for place, load in enumerate(loads)]


PLANTED = hold_out_every_third(
    contend("atomic-counter", "atomic", line("total", TRUE)),
    own("refcount", line("session", TRUE)),
    own("queue-indices", line("ring_indices", TRUE)),
    own("counter-amid-work", line("requests_served", TRUE)),
    own("true-processes", nameless_line(TRUE, "count_in_one_cell")),
    own("compare-exchange", line("sequence_number", TRUE)),

    contend("false-increments", "neighbours", line("neighbours", FALSE)),
    own("false-stores", line("last_seen", FALSE)),
    own("false-4-bytes", line("small_counts", FALSE)),
    own("false-readers", line("settings", FALSE)),
    own("false-heap", nameless_line(FALSE, "count_in_cell")),
    own("false-processes", nameless_line(FALSE, "count_in_cell")),
    own("false-atomics", line("atomic_slots", FALSE)),

    contend("spin-test-and-set", "lock", line("guarded", TRUE)),
    own("spin-ticket", line("ticket_lock", TRUE)),
    own("spin-pthread", line("library_lock", TRUE)),
    own("spin-long-hold", line("slow_lock", TRUE)),
    own("spin-reader-writer", line("table_lock", TRUE)),
    own("spin-no-pause", line("bare_lock", TRUE)),
    own("seqlock", line("clock_seqlock", TRUE)),
    own("seqlock-long-write", line("slow_seqlock", TRUE)),

    Load("mount-storm", line("mount_lock", KERNEL), f"{STORM} {FOR_EVER}", 2_000_000),
    own("kernel-futex", nameless_line(KERNEL, "futex_q_lock", "futex_q_unlock",
                                      "futex_wait_setup", "futex_wait", "__futex_wait")),
    own("kernel-tasklist", line("tasklist_lock", KERNEL)),
    own("kernel-file", nameless_line(KERNEL, "__fget_light", "__fget_files", "__fdget_raw",
                                     "fdget_raw", "fput", "__x64_sys_fcntl")),

    own("instruction-cache", bottleneck("run_long_code", "fetch_latency", "icache_misses",
                                        "code_l2_hit")),
    own("indirect-jumps", bottleneck("dispatch", *MISPREDICTS)),
    own("mispredicts", bottleneck("toss_coins", *MISPREDICTS)),
    own("dram-latency", bottleneck("chase_pointers", *DRAM_LATENCY)),
    own("dram-bandwidth", bottleneck("stream_through", *DRAM, "mem_bandwidth")),
    own("tlb", bottleneck("touch_pages", "dtlb_load", "load_stlb_miss*")),
    own("retiring", bottleneck("add_up", *RETIRING)),
    own("divider", bottleneck("divide", "divider", "int_divider")),
    own("dram-beside-counter", bottleneck("chase_and_count", *DRAM_LATENCY)),

    Load("disk", Truth("io_wait"),
         "bash -c 'for n in $(seq $(nproc)); do dd if=/dev/vda of=/dev/null bs=512 iflag=direct &"
         " done; echo running >&2; wait -n'", 5_000_000, waits=True),
    own("mispredicts-beside-counter", bottleneck("toss_and_count", *MISPREDICTS)),
    Load("quota", Truth("throttled"),
         f"sh -ec 'mkdir {CGROUP}; echo 4000 20000 >{CGROUP}/cpu.max;"
         f" echo $$ >{CGROUP}/cgroup.procs; exec {PROGRAM} retiring'", waits=True),

    waiting("holder-computes", "computing", "lock", "cache_lock", "flusher", "rebuild",
            computes=True),
    waiting("holder-sleeps", "sleeping", "lock", "cache_lock", "flusher", "doze"),
    waiting("rwlock", "writer", "lock", "table_lock", "resizer", "resize_table", computes=True),
    waiting("mmap-lock", "mmap", "blocked", "mmap_lock", "protector", computes=True),
    waiting("locks-to-disk", "chain", "lock", "cache_lock", "log_lock", "vda"),
    waiting("deadlock", "deadlock", "lock", "cache_lock", "log_lock", "deadlock"),
    waiting("real-time-task", "contest", "run_queue", "hog", computes=True),
    waiting("idle-pool", "pool", "idle"),
    Load("idle-redis", Truth("idle"), f"{REAL} idle-redis", waits=True),
)

HEALTHY = hold_out_every_third(
    real("redis", 30_000_000),
    real("xz", 20_000_000),
    real("memcached", 10_000_000),
    real("compile", 60_000_000),
    own("poll-loop", None),
    real("python", 40_000_000),
    contend("padded-counters", "padded", None),
    own("read-only", None),
    own("own-mutexes", None),
    own("own-atomics", None),
    Load("idle-poll", None, f"taskset -c 1 {PROGRAM} retiring", append="idle=poll"),
    real("sqlite", 10_000_000),
)

LOADS = {load.name: load for load in (*PLANTED, *HEALTHY)}
