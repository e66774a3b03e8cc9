/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers the Intel PT of a perf.data, and who ran where. */
#ifndef SOURCE_PERFDATA_PT_FILE_H
#define SOURCE_PERFDATA_PT_FILE_H

#include "source/branch_trace.h"
#include "source/perfdata/description.h"

#define PT_FILE_MOST_BYTES ((size_t)1 << 30)

struct pt_cpu;

/* Starts zeroed. */
struct pt_file {
	struct branch_trace *trace; /* NULL unless one is wanted */
	struct pt_cpu *cpus;
	size_t size;
	bool too_large;
};

/* Fails unless the file has PT with times. */
int pt_file_begin(struct pt_file *file, struct description *description, const struct input *input,
		  struct branch_trace *trace, struct error *err);
void pt_file_free(struct pt_file *file);

/* For a PERF_RECORD_AUXTRACE, whose payload it reads. */
void pt_file_add_piece(struct pt_file *file, const struct perf_event_header *header,
		       struct input *input);
/* For a record of the kernel's, in the order of time. It counts only if @is_wanted. */
void pt_file_follow(struct pt_file *file, const struct perf_event_header *header, uint64_t fields,
		    bool is_wanted);
int pt_file_finish(struct pt_file *file, const char *name, struct error *err);

#endif
