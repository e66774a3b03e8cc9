/* SPDX-License-Identifier: GPL-2.0 */
/* Names the module's keys, which are cgroups or processes, and selects among them. */
#ifndef SOURCE_COMMON_KEYS_H
#define SOURCE_COMMON_KEYS_H

#include "source/common/key_filter.h"
#include "topdown/plan/plan.h"

struct key {
	enum key_kind kind;
	bool overflow; /* it stands for all that the table had no room for */
	uint64_t id;
	char name[TMA_MAX_KEY_NAME]; /* other people's text; empty if the module could not tell */
};

/* Finds or adds the scope of @key's name. NULL if @filter passes it over. */
struct scope_counts *key_scope(struct counts *counts, const struct key *key,
			       const struct key_filter *filter);
void key_note_overflow(struct counts *counts, const struct plan *plan);

/* Fails unless a collection that was started with @by can answer for @kind and @filter. */
int keys_require(enum key_kind by, enum key_kind kind, const struct key_filter *filter,
		 struct error *err);
/* Fails, saying why @filter may have selected nothing. */
int keys_none_selected(const struct key_filter *filter, const struct counts *counts,
		       struct error *err);

#endif
