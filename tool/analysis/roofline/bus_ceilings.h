/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The most that each socket's memory gives. Measuring that fills the bus, which "why" must not do
 * to a host in service, so "roofline" keeps it in a file.
 */
#ifndef ANALYSIS_ROOFLINE_BUS_CEILINGS_H
#define ANALYSIS_ROOFLINE_BUS_CEILINGS_H

#include <jansson.h>

#include "topdown/counts/traffic.h"
#include "util/error.h"

#define BUS_CEILINGS_DIR "/var/cache/tmactl"

/* In bytes a second. */
struct bus_ceiling {
	int socket;
	double rate;
	double channel_rate; /* of its busiest channel meanwhile; NaN if that is not known */
};

/* Starts zeroed. */
struct bus_ceilings {
	int nr;
	struct bus_ceiling at[TRAFFIC_MAX_SOCKETS];
};

/* NULL if it has none. */
const struct bus_ceiling *bus_ceiling_find(const struct bus_ceilings *ceilings, int socket);

/* As the file has them. */
json_t *bus_ceilings_json(const struct bus_ceilings *ceilings);

/* None if the file is missing or damaged, or the host has another CPU or amount of memory now. */
struct bus_ceilings bus_ceilings_load(const char *directory);
/* Those that were kept for other sockets stay. */
int bus_ceilings_keep(const char *directory, const struct bus_ceilings *ceilings,
		      struct error *err);

#endif
