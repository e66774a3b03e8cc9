/* SPDX-License-Identifier: GPL-2.0 */
/* Watches a target through the kernel's statistics while the caller waits. */
#ifndef SOURCE_USAGE_MONITOR_H
#define SOURCE_USAGE_MONITOR_H

#include "os/usage.h"
#include "os/workload.h"

struct monitor;

/* Starts the window. @workload must outlive the monitor. */
struct monitor *monitor_open(struct workload *workload, struct error *err);
void monitor_close(struct monitor *monitor);

/* workload_wait(), with samples taken meanwhile. */
enum wake monitor_wait(struct monitor *monitor, uint64_t deadline);

/* From the start until now. */
void monitor_usage(struct monitor *monitor, struct usage *usage);

#endif
