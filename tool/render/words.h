/* SPDX-License-Identifier: GPL-2.0 */
/* Small pieces of text that the renderers share. The caller frees each string. */
#ifndef RENDER_WORDS_H
#define RENDER_WORDS_H

#include "topdown/tree/breakdown.h"

/* "CPU 3", "CPUs 0-3,8", "even CPUs 0-398" or "200 CPUs (0,3-5,...)", in about 30 columns. */
char *words_cpus(const struct cpuset *cpus);
/* The same, but "socket 1 (CPUs 8-15)" if they are all that were measured of one among several. */
char *words_place(const struct breakdown *breakdown, const struct cpuset *cpus);

/* "5.0 s", "12 ms" or "2 h 05 min". */
char *words_duration(double seconds);

/* The model's name; for a hybrid CPU, its big core's. */
const char *words_model(const struct breakdown *parts, size_t nr_parts);

/* "bottleneck", "balanced", "idle" or "too_little_data". */
const char *words_verdict(enum verdict_kind kind);

#endif
