/* SPDX-License-Identifier: GPL-2.0 */
/* SOURCE_SAMPLES through perf_event_open(): records in the order of time, for one run. */
#ifndef SOURCE_SAMPLE_SAMPLER_H
#define SOURCE_SAMPLE_SAMPLER_H

#include "source/source.h"

/*
 * Besides samples, it gives mappings, names, forks and exits. For BASIS_ACCESSES, it fails with
 * ENODEV or ENOTSUP where the machine cannot sample data addresses.
 */
struct source *sampler_open(const struct source_spec *spec, struct error *err);

#endif
