/* SPDX-License-Identifier: GPL-2.0 */
/* The source of waits that traces the scheduler with BPF. */
#ifndef SOURCE_WAITS_TRACER_H
#define SOURCE_WAITS_TRACER_H

#include "source/source.h"

struct source *tracer_open(const struct source_spec *spec, struct error *err);

#endif
