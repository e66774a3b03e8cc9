/* SPDX-License-Identifier: GPL-2.0 */
/* Small loads whose behaviour is known, for selftest to measure. */
#ifndef ANALYSIS_DOCTOR_LOADS_H
#define ANALYSIS_DOCTOR_LOADS_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

/* In each step of LOAD_RETIRING; the last is the only branch. */
#define LOAD_INSTRUCTIONS_PER_STEP 66

enum load_kind {
	LOAD_RETIRING,	 /* instructions that need nothing */
	LOAD_MISPREDICT, /* a branch on random bits */
	LOAD_MEMORY,	 /* a chain of pointers through more than the private caches */
	LOAD_FRONT_END,	 /* a chain of jumps through more than the instruction caches */
	LOAD_SHARING,	 /* two threads on neighbouring words of one line */
};

struct load;

/* LOAD_SHARING's second thread is to run on @partner_cpu. */
struct load *load_prepare(enum load_kind kind, int partner_cpu, struct error *err);
/* Runs until the calling thread has had @cpu_ns of CPU time. Returns how many steps it took. */
uint64_t load_run(struct load *load, uint64_t cpu_ns);
/* Whether @address is in the data that @load works on. */
bool load_owns(const struct load *load, uint64_t address);
void load_free(struct load *load);

/* Keeps the calling thread on @cpu. */
bool load_pin(int cpu);

#endif
