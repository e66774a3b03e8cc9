/* SPDX-License-Identifier: GPL-2.0 */
/* How the module allocates. The caller hears of every failure, so the log need not. */
#ifndef TMA_ALLOC_H
#define TMA_ALLOC_H

#include <linux/mm.h>
#include <linux/slab.h>

#include "compat.h"

#define TMA_GFP (GFP_KERNEL | __GFP_NOWARN)

/* For what is large, and would be rounded up to a power of two by kvzalloc(). */
static inline void *tma_vzalloc(size_t size)
{
	return tma_vmalloc(size, TMA_GFP | __GFP_ZERO);
}

#endif
