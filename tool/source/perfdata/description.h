/* SPDX-License-Identifier: GPL-2.0 */
/* All that a perf.data says besides the kernel's records: its events, its host and its programs. */
#ifndef SOURCE_PERFDATA_DESCRIPTION_H
#define SOURCE_PERFDATA_DESCRIPTION_H

#include "source/common/spe_trace.h"
#include "source/perfdata/events.h"
#include "source/perfdata/input.h"
#include "source/perfdata/programs.h"

#define NO_PMU UINT32_MAX
#define PT_INFO_WORDS 16

struct description {
	struct file_events events;
	struct programs programs;

	char hostname[72];
	enum record_arch arch;
	bool knows_cpu;
	struct model_cpu_id cpu;
	uint64_t midr;
	int nr_online, nr_nodes;
	int nr_places;
	struct cpu_place *places;

	uint32_t ibs_pmu, spe_pmu, trace_pmu; /* perf's types, or NO_PMU */
	bool has_pmu_names;
	bool has_pt;
	uint64_t pt_info[PT_INFO_WORDS]; /* zeroes where an older perf wrote fewer */
	struct timer_scale scale;

	bool of_counts;	     /* "perf stat record" wrote it */
	bool is_part;	     /* its samples are in the files next to it */
	bool too_large;	     /* by the limits on events */
	bool lacks_features; /* some could not be read */
};

void description_init(struct description *description);
void description_free(struct description *description);

/* From the sections of a file. A pipe has none. */
int description_read(struct description *description, const struct input *input, struct error *err);
/* From one of perf's own records. */
void description_update(struct description *description, const struct perf_event_header *header);

/* features.c */

/* Ignores a feature that is of no interest. False if it is malformed. */
bool description_add_feature(struct description *description, uint64_t feature,
			     struct cursor bytes);
bool description_wants_feature(uint64_t feature);
void description_set_midr(struct description *description, uint64_t midr);

#endif
