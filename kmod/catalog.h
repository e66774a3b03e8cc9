/* SPDX-License-Identifier: GPL-2.0 */
/* The plans that sums or history may refer to, by id. All calls need the module's lock. */
#ifndef TMA_CATALOG_H
#define TMA_CATALOG_H

#include "collection.h"

/* Gives @collection and its plans their ids. */
void tma_catalog_add(struct tma_collection *collection);
/* Frees @collection, which may be NULL. With @keep_plans they stay, as retired ones. */
void tma_catalog_remove(struct tma_collection *collection, bool keep_plans);
void tma_catalog_forget_retired(void);

const struct tma_plan *tma_catalog_find(u32 id);
/* The plan with the lowest id above @id, or NULL. */
const struct tma_plan *tma_catalog_after(u32 id);
const struct tma_plan *tma_catalog_next(const struct tma_plan *plan);

#endif
