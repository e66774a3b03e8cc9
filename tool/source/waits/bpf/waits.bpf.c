// SPDX-License-Identifier: GPL-2.0
/* The BPF programs of "waits" and "latency". libbpf loads one object, so the parts are headers. */
#include "source/waits/bpf/locks.h"
#include "source/waits/bpf/sched.h"
#include "source/waits/bpf/snapshot.h"
#include "source/waits/bpf/timing.h"

char LICENSE[] SEC("license") = "GPL";
