/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A standing collection by cgroup, in the module's messages. A program that is linked with the
 * makefile's $(FAKE_MODULE) finds it where the tool would ask the kernel.
 */
#ifndef TESTS_FAKE_MODULE_H
#define TESTS_FAKE_MODULE_H

#include <stdbool.h>
#include <stdint.h>

/* A turn is one slice of each set. */
#define FAKE_SLICE_CYCLES 1000000

struct fake_key {
	uint64_t id; /* its path is /system.slice/job-ID.service; 0 for a vacant place */
	uint64_t turns;
};

struct fake_module {
	int nr_cpus, nr_keys, nr_sets;
	struct fake_key *keys; /* the first is "other" */
	uint64_t running_ns;
	void (*before_keys)(void); /* optional: called before each dump of the keys */
	double cpu_seconds;	   /* that went into making the messages */
};

extern struct fake_module fake_module;

/* Sapphire Rapids, down to level 3. No key has run yet, and key N has the id N. */
void fake_module_load(int nr_cpus, int nr_keys);
void fake_module_unload(void);

#endif
