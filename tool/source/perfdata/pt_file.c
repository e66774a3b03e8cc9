// SPDX-License-Identifier: GPL-2.0
/* The whole trace is kept in memory, since a call can go from any CPU's part to any other's. */
#include "source/perfdata/pt_file.h"

#include <errno.h>
#include <sys/param.h>

#include "util/alloc.h"

#define PADDING 8			  /* perf rounds each piece up to this */
#define MISC_SWITCH_OUT_PREEMPT (1 << 14) /* Linux 4.17 */
#define RECORD_PT "Record it with 'perf record -e intel_pt/cyc/u -- COMMAND'."

/* The words of PERF_RECORD_AUXTRACE_INFO. */
enum {
	INFO_TIME_SHIFT = 1,
	INFO_TIME_MULT,
	INFO_TIME_ZERO,
	INFO_HAS_TIME_ZERO,
	INFO_TSC_BIT,
	INFO_MTC_PERIOD_BITS = 11,
	INFO_TSC_TICKS,
	INFO_CRYSTAL_TICKS,
	INFO_CYCLES_BIT,
	INFO_NOMINAL_RATIO,
};

struct pt_cpu {
	size_t piece, run; /* its latest and its open one, from 1 */
	uint64_t offset;   /* at which that piece would go on */
};

static void take_config(const struct description *description, const struct perf_event_attr *attr,
			struct trace_config *config)
{
	const uint64_t *info = description->pt_info, period_bits = info[INFO_MTC_PERIOD_BITS];

	*config = (struct trace_config){
		description->knows_cpu ? description->cpu : (struct model_cpu_id){ 0 },
		(uint32_t)info[INFO_TSC_TICKS],
		(uint32_t)info[INFO_CRYSTAL_TICKS],
		period_bits ? (attr->config & period_bits) >> __builtin_ctzll(period_bits) & 0xf :
			      0,
		(uint8_t)info[INFO_NOMINAL_RATIO],
		!attr->exclude_kernel,
		attr->config & info[INFO_CYCLES_BIT],
		.scale = { info[INFO_TIME_SHIFT], info[INFO_TIME_MULT],
			   .zero = info[INFO_TIME_ZERO] },
	};
}

static int refuse_size(const char *name, struct error *err)
{
	fail(err, EFBIG, "%.300s has more than %zu MiB of trace", name, PT_FILE_MOST_BYTES >> 20);
	return remedy(err, "Record for less time, or take snapshots with 'perf record -S'.");
}

int pt_file_begin(struct pt_file *file, struct description *description, const struct input *input,
		  struct branch_trace *trace, struct error *err)
{
	const struct file_events *events = &description->events;
	const struct file_event *event = events->at;

	while (event < events->at + events->nr && event->attr.type != description->trace_pmu)
		event++;
	if (!description->has_pt || event == events->at + events->nr) {
		fail(err, ENOTSUP, "%.300s has no Intel PT", input->name);
		return remedy(err, RECORD_PT " 'tmactl profile -i' reads samples.");
	}
	if (!(event->attr.config & description->pt_info[INFO_TSC_BIT]) ||
	    !description->pt_info[INFO_HAS_TIME_ZERO]) {
		fail(err, ENOTSUP, "the trace in %.300s has no times", input->name);
		return remedy(err, RECORD_PT);
	}
	if (!input->is_pipe && input->header.data.size > 2 * PT_FILE_MOST_BYTES)
		return refuse_size(input->name, err);
	*file = (struct pt_file){ trace, .cpus = xcalloc(CPUSET_MAX, sizeof(*file->cpus)) };
	take_config(description, &event->attr, &trace->config);
	return 0;
}

void pt_file_free(struct pt_file *file)
{
	free(file->cpus);
}

static bool has_room(struct pt_file *file, uint64_t size)
{
	file->too_large |= size > PT_FILE_MOST_BYTES - file->size;
	file->size += file->too_large ? 0 : size;
	return !file->too_large;
}

/* A payload's size cannot be trusted, so its room grows as it is read. */
static void read_payload(struct input *input, struct bytes *bytes)
{
	uint8_t part[64 << 10];

	for (size_t got; (got = input_payload(input, part, sizeof(part)));)
		bytes_put(bytes, part, got);
}

void pt_file_add_piece(struct pt_file *file, const struct perf_event_header *header,
		       struct input *input)
{
	struct branch_trace *trace = file->trace;
	struct cursor body = record_body(header);
	uint64_t size = cursor_u64(&body), offset = cursor_u64(&body), tsc = cursor_u64(&body);
	struct pt_cpu *buffer = &file->cpus[cursor_u32(&body) % CPUSET_MAX];
	struct trace_piece piece = { .tid = (pid_t)cursor_u32(&body) };
	const struct trace_piece *latest = buffer->piece ? &trace->pieces[buffer->piece - 1] : NULL;

	piece.cpu = (int)cursor_u32(&body);
	if (!has_room(file, size) || !has_room(file, sizeof(piece)))
		return;
	trace->config.late_tsc = MAX(trace->config.late_tsc, tsc);
	if (!latest || latest->cpu != piece.cpu || buffer->offset - offset >= PADDING) {
		*APPEND(trace->pieces, trace->nr_pieces) = piece;
		buffer->piece = trace->nr_pieces;
	}
	buffer->offset = offset + size;
	read_payload(input, &trace->pieces[buffer->piece - 1].bytes);
}

static void add_run(struct pt_file *file, struct trace_run run)
{
	if (has_room(file, sizeof(run)))
		*APPEND(file->trace->runs, file->trace->nr_runs) = run;
}

static void take_switch(struct pt_file *file, const struct perf_event_header *header,
			struct trace_run run, bool is_wanted)
{
	struct pt_cpu *cpu = &file->cpus[run.cpu];
	struct trace_run *open = cpu->run ? &file->trace->runs[cpu->run - 1] : NULL;
	bool leaves = header->type != PERF_RECORD_ITRACE_START &&
		      header->misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (open && !leaves && open->tid == run.tid)
		return;
	if (open) {
		open->to = run.from;
		open->preempted = leaves && header->misc & MISC_SWITCH_OUT_PREEMPT;
	}
	cpu->run = 0;
	if (leaves || !is_wanted || run.pid <= 0)
		return;
	add_run(file, run);
	cpu->run = file->too_large ? 0 : file->trace->nr_runs;
}

void pt_file_follow(struct pt_file *file, const struct perf_event_header *header, uint64_t fields,
		    bool is_wanted)
{
	uint64_t task = record_field(header, fields, PERF_SAMPLE_TID);
	struct trace_run run = { NO_CPU, (pid_t)task, (pid_t)(task >> 32), .to = UINT64_MAX };

	if (header->type == PERF_RECORD_ITRACE_START && is_wanted)
		add_run(file, run);
	if (header->type != PERF_RECORD_ITRACE_START && header->type != PERF_RECORD_SWITCH &&
	    header->type != PERF_RECORD_SWITCH_CPU_WIDE)
		return;
	run.cpu = (int)(record_field(header, fields, PERF_SAMPLE_CPU) % CPUSET_MAX);
	run.from = record_field(header, fields, PERF_SAMPLE_TIME);
	if (fields & PERF_SAMPLE_CPU)
		take_switch(file, header, run, is_wanted);
}

int pt_file_finish(struct pt_file *file, const char *name, struct error *err)
{
	branch_trace_sort(file->trace);
	if (file->too_large)
		return refuse_size(name, err);
	if (file->trace->nr_pieces)
		return 0;
	fail(err, ENODATA, "%.300s was set up for Intel PT, but holds none", name);
	return remedy(err,
		      "With -S, perf saves a snapshot only on SIGUSR2, or with -Se at its end.");
}
