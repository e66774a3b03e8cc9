/* SPDX-License-Identifier: GPL-2.0 */
/* SOURCE_USAGE: how the target has used the machine since the open, by the kernel's statistics. */
#ifndef SOURCE_USAGE_MONITOR_H
#define SOURCE_USAGE_MONITOR_H

#include "source/source.h"

struct source *monitor_open(const struct source_spec *spec, struct error *err);

#endif
