// SPDX-License-Identifier: GPL-2.0
/* Sums up what a perf.data held, and says what it lacked. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "source/perfdata/reader.h"
#include "util/clock.h"
#include "util/strbuf.h"

/* Those that were used come first. Returns their samples. */
static uint64_t list_events(struct reader *reader, bool unused)
{
	const struct file_events *events = &reader->description.events;
	struct sample_summary *summary = &reader->source.samples;
	uint64_t samples = 0;

	for (struct file_event *event = events->at; event < events->at + events->nr; event++) {
		if (event->summary.unused != unused || (unused && !event->summary.samples))
			continue;
		samples += event->summary.samples;
		event->summary.opened = true;
		event->summary.coverage = NAN;
		if (summary->nr_events < SUMMARY_MAX_EVENTS)
			summary->events[summary->nr_events++] = event->summary;
		else
			notes_add(&summary->notes, "Only the first %d events are listed.",
				  SUMMARY_MAX_EVENTS);
	}
	return samples;
}

static void note_damage(const struct reader *reader, struct notes *notes)
{
	const struct input *input = &reader->input;

	if (input->damage)
		notes_add(notes,
			  "The file %s at byte %" PRIu64 ", so this is only what came before.",
			  input->damage, input->damaged_at);
	if (input->unfinished)
		notes_add(notes, "perf did not finish the file: it was killed, or is still at it.");
	if (input->unfinished || reader->description.lacks_features)
		notes_add(
			notes,
			"The file's account of its host and its programs is missing or damaged, so the CPU, its topology and the code may be unknown.");
	if (reader->unreadable)
		notes_add(notes, "%" PRIu64 " sample%s could not be read.", reader->unreadable,
			  plural((double)reader->unreadable));
}

static void note_limits(const struct reader *reader, struct sample_summary *summary)
{
	const struct description *description = &reader->description;
	int nr_used = 0, nr_with_callers = 0;
	bool has_counts = false;

	for (size_t i = 0; i < description->events.nr; i++) {
		const struct file_event *event = &description->events.at[i];

		has_counts |=
			!event->attr.sample_period && event->attr.sample_type & PERF_SAMPLE_READ;
		/* Another event may have the kernel's part. */
		summary->user_only &= event->attr.exclude_kernel || !event->summary.samples;
		nr_used += !event->summary.unused && event->summary.samples;
		nr_with_callers +=
			!event->summary.unused && event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	}
	if (reader->wants_callers && !nr_with_callers)
		notes_add(&summary->notes,
			  "The file has no call stacks. 'perf record -g' takes them.");
	if (has_counts)
		notes_add(
			&summary->notes,
			"The counts that its samples carry of a group's other events are left out.");
	if (nr_used > 1 && summary->basis != BASIS_ACCESSES)
		notes_add(&summary->notes, "The samples of %d events are added up.", nr_used);
	if (description->trace_pmu != NO_PMU)
		notes_add(&summary->notes,
			  "The file also has a trace of branches, which is left out.");
	if (summary->classed && summary->sampler == SAMPLER_IBS)
		operation_note_ibs_limits(machine_sockets(&reader->source.machine),
					  description->nr_nodes, &summary->notes);
	if (reader->spe_event)
		spe_trace_note_gaps(&reader->spe, summary);
}

static int refuse_empty(const struct reader *reader, uint64_t others, struct error *err)
{
	const struct input *input = &reader->input;

	if (input->damage || reader->unreadable) {
		fail(err, EINVAL, "%.300s %s before its first sample", input->name,
		     input->damage ?: "is damaged");
		return remedy(err, "Copy it again, in binary mode, or record it again.");
	}
	if (others) {
		fail(err, ENODATA, "%.300s has no samples of %s", input->name,
		     reader->source.samples.events->name);
		return remedy(
			err, "Its %s has some: 'tmactl profile --event' takes that name.",
			reader->source.samples.events[reader->source.samples.nr_events - 1].name);
	}
	if (reader->picks_cpus || reader->family.root) {
		fail(err, ENODATA, "%.300s has no samples of %s", input->name,
		     reader->picks_cpus ? "those CPUs" : "that process");
		return remedy(
			err,
			reader->picks_cpus ?
				"perf notes the CPU only with -a, -C or --sample-cpu." :
				"-p takes a process, and not a thread: 'perf script -F comm,pid' lists them.");
	}
	fail(err, ENODATA, "%.300s has no samples", input->name);
	return remedy(err, "Record for longer, or with a shorter period.");
}

int reader_account(struct reader *reader, struct error *err)
{
	struct sample_summary *summary = &reader->source.samples;
	uint64_t used = list_events(reader, false), others = list_events(reader, true);

	if (reader->pt.trace) {
		note_damage(reader, &summary->notes);
		return pt_file_finish(&reader->pt, reader->input.name, err);
	}
	if (!used)
		return refuse_empty(reader, others, err);
	summary->seconds = reader->last_time > reader->first_time ?
				   (double)(reader->last_time - reader->first_time) / NS_PER_S :
				   NAN;
	summary->nr_cpus = cpuset_count(&reader->sampled_cpus) ?: reader->description.nr_online;
	summary->lost += MAX(reader->overflowed, reader->own_count);
	note_damage(reader, &summary->notes);
	if (others && summary->basis != BASIS_ACCESSES)
		notes_add(&summary->notes, "--event shows another of the file's events.");
	note_limits(reader, summary);
	return 0;
}
