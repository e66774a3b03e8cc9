/* SPDX-License-Identifier: GPL-2.0 */
/* What the JSON reports on samples have in common. */
#ifndef RENDER_JSON_SAMPLED_H
#define RENDER_JSON_SAMPLED_H

#include "render/render.h"
#include "source/sample_summary.h"
#include "symbols/code.h"
#include "util/json.h"

struct wait;

#define SAMPLED_LAYOUT (JSON_INDENT(1) | JSON_REAL_PRECISION(12))

/* In hex, as a string: a kernel address does not fit a JSON reader's numbers. */
json_t *sampled_address(uint64_t address);
/* Adds "function", "object", "address", "file", "line" and "inlined" to @object, and returns it. */
json_t *sampled_add_code(json_t *object, const struct code *code);
/* The start of a report: "model", "seconds", "sampling" and "notes". */
json_t *sampled_head(const char *model, const struct sample_summary *summary);

/* The members of these reports, which "why" embeds. */
json_t *lines_json(const struct lines *lines);
json_t *profile_json(const struct profile *profile);
json_t *waits_json(const struct waits *waits);
json_t *wait_json(const struct wait *wait);

#endif
