/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a profile as text or JSON, and how two differ. */
#ifndef RENDER_PROFILE_H
#define RENDER_PROFILE_H

#include <jansson.h>

#include "analysis/profile/profile.h"
#include "render/screen.h"

/* Unless @all, only the hot stretches of the first function's instructions are shown. */
void render_profile_text(FILE *out, const struct profile *profile, bool all, bool colour);

/* For another command's page: the first @top functions, each with its hottest line, under @label.
 */
void render_profile_brief(struct screen *screen, const struct profile *profile, size_t top,
			  const char *label);

/* The hottest function; NULL if there are too few samples to say, or none stands out. */
const struct hot_code *profile_leader(const struct profile *profile);

/* The hottest of the listed source lines in @function, or else that of its hottest instruction. */
const struct source_line *profile_hottest_line(const struct profile *profile,
					       const struct hot_code *function);

/* What was sampled: a node's name, "cycles" or "CPU clock". */
const char *profile_subject(const struct profile *profile);

json_t *render_profile_json(const struct profile *profile);

/* The @top functions whose own share changed most between the two runs. */
void render_profile_changes(FILE *out, const struct stacks *stacks, size_t top, bool json);

#endif
