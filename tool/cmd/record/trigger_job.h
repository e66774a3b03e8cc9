/* SPDX-License-Identifier: GPL-2.0 */
/* Runs "tmactl why" in a process of its own, so that recording goes on meanwhile. */
#ifndef CMD_RECORD_TRIGGER_JOB_H
#define CMD_RECORD_TRIGGER_JOB_H

#include "source/source.h"

#define TRIGGER_JOB_TEXT ".why.txt"
#define TRIGGER_JOB_JSON ".why.json"

/* The result goes to @stem plus each of the two suffixes, the text under the line @heading. */
pid_t trigger_job_start(const char *stem, const char *heading, enum collector collector,
			const struct cpuset *cpus);

/* Whether it has ended. With @wait, waits until it has. */
bool trigger_job_has_ended(pid_t pid, bool wait);

#endif
