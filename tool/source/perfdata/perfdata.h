/* SPDX-License-Identifier: GPL-2.0 */
/* SOURCE_SAMPLES or SOURCE_TRACE from a file or a pipe that perf wrote, on any host. */
#ifndef SOURCE_PERFDATA_PERFDATA_H
#define SOURCE_PERFDATA_PERFDATA_H

#include "source/source.h"

/*
 * Of the target, it heeds the CPUs and the process. Its one drain gives all the records in the
 * order of time, as far as any damage, which the notes then describe.
 */
struct source *perfdata_open(const struct source_spec *spec, struct error *err);

#endif
