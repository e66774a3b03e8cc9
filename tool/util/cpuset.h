/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPU numbers, and the kernel's list syntax for them ("0-3,8"). */
#ifndef UTIL_CPUSET_H
#define UTIL_CPUSET_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define CPUSET_MAX 8192 /* the largest NR_CPUS that Linux can be built with */

struct cpuset {
	uint32_t word[CPUSET_MAX / 32]; /* as on the wire: CPU n is bit n % 32 of word n / 32 */
};

#define cpuset_for_each(cpu, set) \
	for (int cpu = cpuset_next(set, 0); (cpu) >= 0; (cpu) = cpuset_next(set, (cpu) + 1))

void cpuset_add(struct cpuset *set, int cpu);
void cpuset_remove(struct cpuset *set, int cpu);
bool cpuset_has(const struct cpuset *set, int cpu);
int cpuset_count(const struct cpuset *set);
/* The lowest CPU in @set that is at least @from, or -1. */
int cpuset_next(const struct cpuset *set, int from);

struct cpuset cpuset_and(const struct cpuset *a, const struct cpuset *b);
struct cpuset cpuset_or(const struct cpuset *a, const struct cpuset *b);
struct cpuset cpuset_minus(const struct cpuset *a, const struct cpuset *b);

/* An empty @text, as sysfs gives it, is the empty set. Anything malformed is a usage error. */
int cpuset_parse(struct cpuset *set, const char *text, struct error *err);
/* The caller frees the text. */
char *cpuset_format(const struct cpuset *set);

#endif
