/* SPDX-License-Identifier: GPL-2.0 */
/* The plans that sums or history may refer to, by id. All calls need the module's lock. */
#ifndef TMA_PLAN_LIST_H
#define TMA_PLAN_LIST_H

#include "collection.h"

/* Gives @collection and its plans their ids. */
void tma_plan_list_add(struct tma_collection *collection);
/* Frees @collection, which may be NULL. With @keep_plans they stay, as retired ones. */
void tma_plan_list_remove(struct tma_collection *collection, bool keep_plans);
void tma_plan_list_forget_retired(void);

const struct tma_plan *tma_plan_list_find(u32 id);
bool tma_plan_list_has_low_half(u16 id);
/* The plan with the lowest id above @id, or NULL. */
const struct tma_plan *tma_plan_list_after(u32 id);
const struct tma_plan *tma_plan_list_next(const struct tma_plan *plan);

#endif
