/* SPDX-License-Identifier: GPL-2.0 */
/* The past, interval by interval and in constant memory: from a file, a directory or this host. */
#ifndef SOURCE_TIMELINE_H
#define SOURCE_TIMELINE_H

#include "source/source.h"

/*
 * spec->path is a recording or a directory of them. NULL is this host: the module's history by the
 * second and, if spec->when reaches further back, the files of "tmactl record". With spec->keys it
 * is only those files, since the module keeps no history of keys.
 *
 * Intervals come in the order in which they were recorded. With none, draining fails with ENODATA.
 */
struct source *timeline_open(const struct source_spec *spec, struct error *err);

#endif
