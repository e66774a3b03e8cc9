/* SPDX-License-Identifier: GPL-2.0 */
/* What the user wants measured, in terms that hold for any CPU, and the nodes that this means. */
#ifndef TOPDOWN_PLAN_REQUEST_H
#define TOPDOWN_PLAN_REQUEST_H

#include <stdint.h>

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"
#include "util/error.h"

#define REQUEST_MAX_FOCUS 32
#define REQUEST_ALL_COUNTERS (-1)

/*
 * All zeroes asks for the default plan. A level brings the contention nodes and the info metrics
 * with it. Focus nodes bring their children and ancestors; without a level, all else is dropped
 * but level 1 and the info metrics that cost no lane.
 */
struct request {
	int level;
	int nr_focus;
	const char *focus[REQUEST_MAX_FOCUS]; /* names of nodes; not owned */
	enum privilege privilege;
	uint64_t slice_ns;
	int counters; /* general counters to hold at most; 0 leaves one free */
	enum key_kind
		by;    /* also count for each; by the module. A measurement is told at the open */
	int keys;      /* how many at most */
	bool all_keys; /* those that have ended keep their places */
	bool extras;   /* load the model with MODEL_EXTRAS; in a measurement, say so at the open */
	bool traffic;  /* count the cores' memory traffic, as is done anyway with keys */
	bool bottlenecks; /* likewise with MODEL_BOTTLENECKS, and count their events besides */
};

enum want {
	WANT_NOT,
	WANT_PLAIN,
	WANT_FOCUS,
};

/* "all", "user" and "kernel", by enum privilege; then NULL. */
extern const char *const privilege_names[];

/* "none", "cgroup" and "process", by enum key_kind; then NULL. */
extern const char *const key_kind_names[];

/* The depth to which the whole tree is measured. */
int request_level(const struct request *request, const struct model *model);

/* A usage error if the model lacks a focus node, or the bottlenecks. */
int request_check(const struct request *request, const struct model *model, struct error *err);

/* Returns model->nr_values entries, which the caller frees. Unknown focus nodes are passed over. */
enum want *request_nodes(const struct request *request, const struct model *model);

#endif
