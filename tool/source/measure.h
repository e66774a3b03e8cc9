/* SPDX-License-Identifier: GPL-2.0 */
/* SOURCE_MEASURE: counts of our own, through a lease from the module or through perf. */
#ifndef SOURCE_MEASURE_H
#define SOURCE_MEASURE_H

#include "source/source.h"

/* Finds the models and the CPUs, which is the same for either collector. */
struct source *measure_new(const struct source_spec *spec, struct error *err);

/* Starts counting. If the module fails, it can be called again for perf. */
int measure_start(struct source *source, const struct source_spec *spec, enum collector collector,
		  struct error *err);

/*
 * Whether the module should count a process: if perf would blind a running collection, or would
 * need events for each of many threads.
 */
bool measure_prefers_module(struct source *source);

#endif
