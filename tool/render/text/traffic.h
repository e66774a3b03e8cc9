/* SPDX-License-Identifier: GPL-2.0 */
/* What the text reports say of the memory controllers' traffic, and of the bus in "why". */
#ifndef RENDER_TEXT_TRAFFIC_H
#define RENDER_TEXT_TRAFFIC_H

#include "render/text/sections.h"
#include "topdown/counts/traffic.h"

/* GB/s, without the unit. */
struct cell cell_bandwidth(double bytes_per_second);
/* Likewise: "12.3 read 4.10 write". */
struct cell cell_flows(const struct socket_traffic *traffic);

/*
 * One @socket, or with -1 all. It says if they were counted for less than the window's @seconds.
 * With @all, also any reason that some are missing.
 */
void section_traffic(struct screen *screen, int rank, const struct traffic *traffic, int socket,
		     double seconds, bool all);

/* why_bus.c */

/* Adds to a verdict on a bottleneck what the bus has to do with it. */
void why_bus_verdict(struct strbuf *buf, const struct why *why);
/* Whether the verdict has that. */
bool why_tells_of_bus(const struct why *why);
/* Of a full bus. The program that reads most need not be the one that fills it. */
void why_bus_reader(struct strbuf *buf, const struct why *why);
/* NULL unless the bus's state changes what to try. */
const char *why_bus_advice(const struct why *why);
/* The evidence, where it is worth its room. */
void section_bus(struct screen *screen, const struct why *why, bool all);

#endif
