/* SPDX-License-Identifier: GPL-2.0 */
/* SOURCE_FOLLOW: the standing collection's history, interval by interval as it comes. */
#ifndef SOURCE_MODULE_FOLLOW_H
#define SOURCE_MODULE_FOLLOW_H

#include "source/source.h"

/*
 * Under IF_NONE_MEASURE, it fails unless a collection is running and keeps history. With keys in
 * @spec it needs those instead, and gives an interval at each drain.
 */
struct source *follow_open(const struct source_spec *spec, struct error *err);

#endif
