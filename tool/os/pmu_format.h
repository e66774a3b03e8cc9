/* SPDX-License-Identifier: GPL-2.0 */
/* Encodes an event as the format/ folder of a PMU in sysfs says. */
#ifndef OS_PMU_FORMAT_H
#define OS_PMU_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

/*
 * @terms is such as "event=0x04,umask=0x03". Returns false unless the PMU at @folder has room for
 * each in perf's config.
 */
bool pmu_format_encode(const char *folder, const char *terms, uint64_t *config);

#endif
