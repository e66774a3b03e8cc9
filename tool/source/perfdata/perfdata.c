// SPDX-License-Identifier: GPL-2.0
/* Opens a perf.data as a source: reads its description, and chooses its events. */
#include "source/perfdata/perfdata.h"

#include <errno.h>
#include <libgen.h>
#include <sys/utsname.h>

#include "source/perfdata/reader.h"
#include "util/alloc.h"
#include "util/clock.h"

#define QUEUE_MEMORY ((size_t)64 << 20) /* for a trace's other records */

/* A pipe's description, and a trace's in any case, come ahead of the kernel's records. */
static void read_leading_records(struct reader *reader)
{
	while ((reader->first = input_next(&reader->input)) &&
	       reader->first->type >= PERF_RECORD_FIRST_OWN &&
	       reader->first->type != PERF_RECORD_AUXTRACE)
		description_update(&reader->description, reader->first);
}

static int check_description(const struct reader *reader, struct error *err)
{
	const struct description *description = &reader->description;
	const char *name = reader->input.name;

	if (description->of_counts) {
		fail(err, EINVAL, "%.300s has the counts of 'perf stat record', and no samples",
		     name);
		return remedy(err, "'perf stat report 2>&1 | tmactl report -' reads those.");
	}
	if (description->is_part) {
		fail(err, EINVAL, "%.300s is only a part of what 'perf record --threads' wrote",
		     name);
		return remedy(err,
			      "Make one file of its folder: perf inject -i FOLDER -o - > FILE");
	}
	if (description->too_large) {
		fail(err, EFBIG, "%.300s has more than %d events, or more than %d copies of them",
		     name, FILE_MAX_EVENTS, FILE_MAX_IDS);
		return remedy(err, "Record fewer events, or whole CPUs in place of threads.");
	}
	if (description->events.nr)
		return 0;
	fail(err, EINVAL, "%.300s %s before its list of events", name,
	     reader->input.damage ?: "ends");
	return remedy(err, "Copy it again, in binary mode, or record it again.");
}

static void describe_machine(struct reader *reader, const char *path)
{
	struct description *description = &reader->description;
	struct recorded_host *host = &description->programs.host;
	struct machine *machine = &reader->source.machine;
	AUTO_FREE char *copy = xstrdup(path);
	struct utsname own;

	host->is_this_host = !uname(&own) && !strcmp(own.nodename, description->hostname) &&
			     !strcmp(own.release, host->release);
	host->folder = strcmp(path, "-") ? xstrdup(dirname(copy)) : NULL;
	reader->booted = clock_ns(CLOCK_REALTIME) - clock_now();
	*machine = (struct machine){ NULL, description->nr_places, description->places, host };
	if (description->knows_cpu && model_name_for_cpu(&description->cpu))
		machine->model = model_load_cpu(&description->cpu, 0, IGNORE_ERROR);
	reader->several_sockets = machine_sockets(machine) != 1;
}

static void prepare_spe(struct reader *reader)
{
	struct file_events *events = &reader->description.events;

	for (struct file_event *event = events->at + events->nr; event-- > events->at;)
		if (!event->summary.unused && event->attr.type == reader->description.spe_pmu)
			reader->spe_event = event;
	if (!reader->spe_event)
		return;
	spe_trace_init(&reader->spe);
	reader->spe.midr = reader->description.midr;
	reader->spe.period = reader->spe_event->attr.sample_period;
}

static int drain(struct source *source, bool last __attribute__((unused)), const struct sink *sink,
		 struct error *err)
{
	struct reader *reader = (struct reader *)source;

	reader->sink = sink;
	reader_deliver_all(reader);
	return reader_account(reader, err);
}

static void close_reader(struct source *source)
{
	struct reader *reader = (struct reader *)source;

	spe_trace_free(&reader->spe);
	pt_file_free(&reader->pt);
	family_free(&reader->family);
	description_free(&reader->description);
	input_close(&reader->input);
	free(reader);
}

static int open_reader(struct reader *reader, const struct source_spec *spec, struct error *err)
{
	if (input_open(&reader->input, spec->path, err) ||
	    description_read(&reader->description, &reader->input, err))
		return -1;
	read_leading_records(reader);
	if (check_description(reader, err))
		return -1;
	describe_machine(reader, spec->path);
	if (spec->data == SOURCE_TRACE)
		return pt_file_begin(&reader->pt, &reader->description, &reader->input,
				     &reader->source.trace, err);
	if (choose_file_events(&reader->description, reader->input.name, spec->samples,
			       &reader->source, &reader->operations, err))
		return -1;
	prepare_spe(reader);
	return 0;
}

struct source *perfdata_open(const struct source_spec *spec, struct error *err)
{
	static const struct source_ops ops = { .drain = drain, .close = close_reader };
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->source.ops = &ops;
	reader->source.samples.recorded = true;
	reader->memory = spec->samples ? spec->samples->memory : QUEUE_MEMORY;
	reader->wants_callers = spec->samples && spec->samples->callers == RECORD_MAX_CALLERS;
	reader->cpus = spec->target.cpus;
	reader->picks_cpus = cpuset_count(&reader->cpus);
	if (spec->target.pid)
		family_init(&reader->family, spec->target.pid);
	description_init(&reader->description);
	if (!open_reader(reader, spec, err))
		return &reader->source;
	source_close(&reader->source);
	return NULL;
}
