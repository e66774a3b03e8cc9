/* SPDX-License-Identifier: GPL-2.0 */
/* Says why the kernel refused to sample, and what to do about it. */
#ifndef SOURCE_SAMPLE_REFUSAL_H
#define SOURCE_SAMPLE_REFUSAL_H

#include "source/sample/events.h"

/* @event is NULL if the refusal was not about a particular one. Returns -1. */
int refusal_explain(int code, const struct sample_event *event, const struct target *target,
		    struct error *err);

#endif
