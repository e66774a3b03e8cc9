/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses those of a file's events that serve a request for samples. */
#ifndef SOURCE_PERFDATA_CHOICE_H
#define SOURCE_PERFDATA_CHOICE_H

#include "source/perfdata/description.h"

/*
 * Marks them as used and gives them their kinds, fills in the basis and the sampler in @source's
 * summary, and sets which of their @operations are wanted.
 */
int choose_file_events(struct description *description, const char *file,
		       const struct sample_request *request, struct source *source,
		       enum op_choice *operations, struct error *err);

/* Whether it can have samples at all. */
bool file_event_samples(const struct description *description, const struct file_event *event);

#endif
