/* SPDX-License-Identifier: GPL-2.0 */
/* For qsort(). */
#ifndef UTIL_ORDER_H
#define UTIL_ORDER_H

/* Negative, zero or positive as @a is below, equal to or above @b. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
