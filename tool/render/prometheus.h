/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The series that are exported. A node's value is an estimate, whose total since the start can
 * fall, and Prometheus would take that for a reset. So counters are built up window by window.
 *
 * The series are JSON, to be kept between runs: {SCOPE: {METRIC: {LABELS: NUMBER}}}, where SCOPE
 * and LABELS are labels as Prometheus writes them, without the braces.
 */
#ifndef RENDER_PROMETHEUS_H
#define RENDER_PROMETHEUS_H

#include <jansson.h>
#include <stdio.h>

#include "analysis/roofline/bus_ceilings.h"
#include "topdown/counts/counts.h"
#include "topdown/tree/tree.h"

/* Adds @window to the counters, and replaces the gauges by its values. */
void series_add(json_t *series, const struct reading *window, enum scope_kind per);

/* After series_add(): for how long the counters of @model's CPUs were held in the window. */
void series_add_time(json_t *series, const struct model *model, double seconds);

/* Likewise: the memory controllers' traffic, which is by socket whatever the other series are. */
void series_add_traffic(json_t *series, const struct traffic *traffic,
			const struct bus_ceilings *ceilings);

/* The cgroup or process in @scope, as escape_utf8() has it, or NULL. The caller frees it. */
char *series_key_name(const char *scope);

/* In Prometheus's text format. */
void series_print(FILE *out, json_t *series, bool with_counters);

#endif
