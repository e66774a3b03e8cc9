/* SPDX-License-Identifier: GPL-2.0 */
/* The source of a process's waits that needs neither BPF nor privilege. */
#ifndef SOURCE_WAITS_POLLER_H
#define SOURCE_WAITS_POLLER_H

#include "source/source.h"

/* @no_bpf is why it has to stand in. */
struct source *poller_open(const struct source_spec *spec, const struct error *no_bpf,
			   struct error *err);

#endif
