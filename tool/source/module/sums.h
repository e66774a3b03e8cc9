/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the module for sums, and adds them to counts. */
#ifndef SOURCE_MODULE_SUMS_H
#define SOURCE_MODULE_SUMS_H

#include "source/module/plan_cache.h"

struct sums_query {
	struct plan_cache *cache;
	bool leased, flush;
	bool keys;	  /* the sums of the keys instead of the CPUs' */
	size_t key_scope; /* 1 + the index of the key's scope that is being read */
	/*
	 * Optional: keys that are as in these totals are left out, and marked by their index there.
	 */
	struct counts *known;
	bool *unchanged;
	/* History, if @to is not 0: in windows of @step, or in one if that is 0. */
	uint64_t from, to, step;
	bool divide;	       /* the slices across their edges */
	struct counts *counts; /* one for each window, already described */
	size_t nr_counts;
};

int sums_read(struct nl_conn *conn, struct sums_query *query, struct error *err);

/* The reply_handler of sums_read(); its context is the query. */
int sums_add_reply(const struct reply *reply, void *context, struct error *err);

#endif
