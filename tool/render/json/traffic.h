/* SPDX-License-Identifier: GPL-2.0 */
/* The memory controllers' traffic as JSON. */
#ifndef RENDER_JSON_TRAFFIC_H
#define RENDER_JSON_TRAFFIC_H

#include "topdown/counts/traffic.h"
#include "util/json.h"

/* Sets "memory_bandwidth" in @report, unless no socket was counted. */
void traffic_json_add(json_t *report, const struct traffic *traffic);

#endif
