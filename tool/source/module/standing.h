/* SPDX-License-Identifier: GPL-2.0 */
/* Starts the standing collection, changes its state, and looks at it. */
#ifndef SOURCE_MODULE_STANDING_H
#define SOURCE_MODULE_STANDING_H

#include "source/module/plan_cache.h"

struct standing_options {
	struct cpuset cpus; /* if none, all that are not isolated */
	struct request request;
	uint32_t history_s;
	bool replace; /* a collection that is running or paused */
};

/* Says on standard error what it has started. */
int standing_start(const struct standing_options *options, struct error *err);

/* Pause, resume or stop. With @recall, a pause or stop also ends every lease, and says so. */
int standing_order(enum tma_cmd command, bool recall, struct error *err);

struct standing {
	struct nl_conn *conn;
	struct module_status status;
	struct plan_cache cache; /* empty if there is no collection */
};

/* Succeeds without a collection too. Whether it succeeds or not, standing_close() follows. */
int standing_open(struct standing *standing, struct error *err);
/* Reads the status again, and the plans if the collection is a new one. */
int standing_refresh(struct standing *standing, struct error *err);
void standing_close(struct standing *standing);

/* Those that would start its collection again, which it must have. They last until the close. */
void standing_options_of(const struct standing *standing, struct standing_options *options);

#endif
