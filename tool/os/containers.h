/* SPDX-License-Identifier: GPL-2.0 */
/* The names of this host's pods and containers, from what their runtimes keep on disk. */
#ifndef OS_CONTAINERS_H
#define OS_CONTAINERS_H

#include <stdint.h>

#include "topdown/counts/cgroup_path.h"

/* A cache of those names. */
struct containers;

/* The runtimes' folders are looked for below @root, which is "" for this host. */
struct containers *containers_open(const char *root);
void containers_close(struct containers *containers);

/*
 * Begins a round of look-ups at @now, by clock_now(). In each, a listing is read once at most, and
 * a name that was not found is looked for again if that is due.
 */
void containers_begin(struct containers *containers, uint64_t now);

/* The strings are borrowed until the next round. */
struct container_names containers_find(struct containers *containers, const char *cgroup);

#endif
