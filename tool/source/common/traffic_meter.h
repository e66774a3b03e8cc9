/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts the memory controllers' traffic through perf. The kernel drives a socket's controllers on
 * one of its CPUs, and no other CPU is disturbed.
 */
#ifndef SOURCE_COMMON_TRAFFIC_METER_H
#define SOURCE_COMMON_TRAFFIC_METER_H

#include "os/host.h"
#include "topdown/counts/traffic.h"

struct traffic_meter;

/*
 * Starts counting on the sockets that have some of @cpus; if that is empty, on all. An isolated CPU
 * is used only if it is among them. It cannot fail: what is lacking, each reading says.
 * @known is as for host_get().
 */
struct traffic_meter *traffic_meter_open(const struct cpuset *cpus, const struct host *known);
/* Takes NULL. */
void traffic_meter_close(struct traffic_meter *meter);

/* Whether the kernel has the controllers' PMUs, and we are to use them. It opens none. */
bool traffic_is_offered(void);
/* Whether any socket is being counted. */
bool traffic_meter_counts(const struct traffic_meter *meter);

/* Since the open. */
struct channel_traffic traffic_meter_total(struct traffic_meter *meter);
/* Since the last call of this, or the open. It follows CPUs and PMUs that have come or gone. */
struct traffic traffic_meter_advance(struct traffic_meter *meter);

#endif
