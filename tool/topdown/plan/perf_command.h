/* SPDX-License-Identifier: GPL-2.0 */
/* A plan as a perf command line, for hosts on which nothing can be installed. */
#ifndef TOPDOWN_PLAN_PERF_COMMAND_H
#define TOPDOWN_PLAN_PERF_COMMAND_H

#include "topdown/plan/request.h"

/*
 * Returns shell text, ending in a newline, that counts @request's events on all CPUs for ten
 * seconds into perf-stat.csv. It leaves room for the NMI watchdog. The caller frees the text.
 */
char *plan_perf_command(const struct model *model, const struct request *request,
			struct error *err);

#endif
