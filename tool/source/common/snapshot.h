/* SPDX-License-Identifier: GPL-2.0 */
/* A source of one interval, for counts that were read whole at the open. */
#ifndef SOURCE_COMMON_SNAPSHOT_H
#define SOURCE_COMMON_SNAPSHOT_H

#include "source/source.h"

/* Takes over @reading. */
struct source *snapshot_open(const struct reading *reading);

#endif
