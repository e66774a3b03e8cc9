/* SPDX-License-Identifier: GPL-2.0 */
/* Decides what a cause is, in the light of its stacks, and what to call it. */
#ifndef ANALYSIS_WAITS_IDENTITY_H
#define ANALYSIS_WAITS_IDENTITY_H

#include "analysis/waits/ledger.h"

/* Equal for waits that are reported as one. */
struct identity {
	const char *name;
	const void *apart; /* keeps namesakes apart; may be NULL */
	uint16_t kind;
	uint16_t file_lock;
	uint16_t for_work;
	uint16_t by_choice; /* a sleep that holds nobody else up */
};

static inline bool identity_is_lock(const struct identity *identity)
{
	return (identity->kind <= WAIT_SPINLOCK && !identity->for_work) || identity->file_lock;
}

/* @trace may be NULL. A lock that was waited for less than @small_ns is counted with its like. */
struct identity identity_of(const struct ledger *ledger, const struct cause *cause,
			    const struct trace *trace, double small_ns);

#endif
