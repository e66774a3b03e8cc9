/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the report on a function's calls, which text, JSON and HTML share. */
#ifndef RENDER_TEXT_LATENCY_H
#define RENDER_TEXT_LATENCY_H

#include "analysis/latency/latency.h"
#include "render/text/sections.h"

extern const char *const measure_titles[NR_MEASURES];

/* "1.25 us", or a count; "-" for NaN. */
struct cell cell_measure(enum call_measure measure, double value);
/* "03:12:30.125", or for a file the seconds as "perf script" gives them. */
struct cell cell_began(const struct latency *latency, const struct worst_call *worst);
struct cell cell_call_cpu(const struct worst_call *worst);
/* "pre-empted by backup", or nothing for a call that is not slow. */
struct cell cell_blame(const struct blame *blame);

/* These add printable ASCII, or nothing. */
void latency_verdict(struct strbuf *buf, const struct latency *latency);
void latency_advice(struct strbuf *buf, const struct latency *latency);

/* What was measured, and the verdict. @target is printable. */
void section_latency_verdict(struct screen *screen, const struct latency *latency,
			     const char *target);
/* The labelled lines: the evidence, the other causes, what to try, the cost and the notes. */
void section_latency_findings(struct screen *screen, const struct latency *latency);

/* call_trace.c */

void latency_say_trace(struct strbuf *buf, const struct call_traces *traces);
/* Its time, and how much of that the trace has if that is not all. */
struct cell cell_traced(const struct traced_call *call);
struct cell cell_path_median(const struct path_row *row);
struct cell cell_path_calls(const struct path_row *row);
/* There is a slow call's trace. */
void section_call_trace(struct screen *screen, const struct latency *latency);

#endif
