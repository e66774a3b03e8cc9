// SPDX-License-Identifier: GPL-2.0
/* The BPF programs of "tmactl waits". libbpf loads one object, so the parts are headers. */
#include "source/waits/bpf/locks.h"
#include "source/waits/bpf/sched.h"
#include "source/waits/bpf/snapshot.h"

char LICENSE[] SEC("license") = "GPL";
