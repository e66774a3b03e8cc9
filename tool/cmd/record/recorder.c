// SPDX-License-Identifier: GPL-2.0
/* Gathers seconds into intervals, and syncs each to the disk. */
#include "cmd/record/recorder.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cmd/record/trigger_job.h"
#include "os/workload.h"
#include "source/recording/description.h"
#include "source/recording/directory.h"
#include "source/recording/own_files.h"
#include "source/recording/writer.h"
#include "topdown/counts/sum.h"
#include "topdown/tree/tree.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/when.h"

/* A storm in an older second than this, from the backlog, is over: there is nothing to look at. */
#define STILL_ON ((int64_t)(5 * NS_PER_S))
/* What is left of a second when a signal comes is worth keeping from this length on. */
#define SHORTEST ((int64_t)(20 * NS_PER_MS))
#define BLIND_NS (3 * NS_PER_S)

struct recorder {
	struct recorder_options *options;
	struct source *source;
	struct writer *writer; /* or else: */
	struct recording_dir *dir;
	struct sum sum; /* the interval in the making */
	struct span span;
	int64_t booted;
	bool unsynced;
	unsigned int told_lacks; /* a bit for each enum traffic_lack */

	bool checked;		     /* the triggers, against the plan */
	unsigned int replans;	     /* of the source, at that time */
	const struct trigger *fired; /* in this drain */
	uint64_t quiet_until;
	pid_t trigger_job;
	bool yielded;	    /* to that job */
	struct notes notes; /* for the next interval */
};

static int write_interval(struct recorder *recorder, const struct interval *interval,
			  struct error *err)
{
	recorder->unsynced = true;
	if (recorder->dir)
		return recording_dir_add(recorder->dir, interval, err);
	return writer_add(recorder->writer, interval, err) ?: writer_flush(recorder->writer, err);
}

static int store(struct recorder *recorder, struct error *err)
{
	struct interval interval = { recorder->span, .booted = recorder->booted };
	int result;

	if (!recorder->sum.nr_added)
		return 0;
	notes_add_all(&recorder->sum.reading.part[0].notes, &recorder->notes);
	notes_free(&recorder->notes);
	interval.reading = recorder->sum.reading;
	result = write_interval(recorder, &interval, err);
	sum_clear(&recorder->sum);
	return result;
}

static int sync_files(struct recorder *recorder, struct error *err)
{
	if (!recorder->unsynced)
		return 0;
	recorder->unsynced = false;
	return recorder->dir ? recording_dir_sync(recorder->dir, err) :
			       writer_sync(recorder->writer, err);
}

/* Whether the sum would only be a copy of @reading, which is dear with thousands of keys. */
static bool stands_alone(const struct recorder *recorder, const struct reading *reading)
{
	return !recorder->sum.nr_added && !recorder->notes.nr && reading->nr_parts == 1 &&
	       reading->part->nr_scopes <= 2 * (size_t)SUM_NAMES;
}

/* Intervals of a minute end on the minute, and none spans a gap. */
static int gather(struct recorder *recorder, const struct interval *second, struct error *err)
{
	int64_t length = (int64_t)recorder->options->interval_ns;
	bool complete;

	if ((second->span.from != recorder->span.to || second->booted != recorder->booted ||
	     !sum_fits(&recorder->sum, &second->reading)) &&
	    store(recorder, err))
		return -1;
	if (!recorder->sum.nr_added)
		recorder->span.from = second->span.from;
	recorder->span.to = second->span.to;
	recorder->booted = second->booted;
	complete = recorder->span.to / length != recorder->span.from / length;
	if (complete && stands_alone(recorder, &second->reading))
		return write_interval(recorder, second, err);
	if (sum_add(&recorder->sum, &second->reading, err))
		return -1;
	return complete ? store(recorder, err) : 0;
}

/* Under a later plan, the recording matters more than a trigger does. */
static int check_triggers(struct recorder *recorder, const struct reading *reading,
			  struct error *err)
{
	if (recorder->checked && recorder->replans == recorder->source->replans)
		return 0;
	for (int i = 0; i < recorder->options->nr_triggers; i++) {
		const struct trigger *trigger = &recorder->options->triggers[i];

		if (!trigger_check(trigger, reading, err))
			continue;
		if (!recorder->checked)
			return -1;
		error_print(err);
		notes_add(&recorder->notes, "Under the new plan, '%s' could not fire.",
			  trigger->text);
	}
	recorder->checked = true;
	recorder->replans = recorder->source->replans;
	return 0;
}

static void mention_blindness(struct recorder *recorder, struct trigger *trigger)
{
	if (!trigger->blind_ns)
		trigger->told_blind = false;
	if (trigger->blind_ns < BLIND_NS || trigger->told_blind || !recorder->source->lent ||
	    recorder->trigger_job)
		return;
	trigger->told_blind = true;
	notice("'%s' cannot fire while another command has its counters; 'tmactl status' names it",
	       trigger->text);
	notes_add(&recorder->notes,
		  "For a while, '%s' could not fire: another command had its counters.",
		  trigger->text);
}

static void step_triggers(struct recorder *recorder, const struct interval *second)
{
	struct recorder_options *options = recorder->options;
	struct rows wholes[READING_MAX_PARTS];

	for (int i = 0; i < second->reading.nr_parts; i++)
		wholes[i] = tree_rows_of(&second->reading.part[i], SCOPE_ALL);
	for (int i = 0; i < options->nr_triggers; i++)
		if (trigger_step(&options->triggers[i], second, wholes) &&
		    second->span.to > when_now() - STILL_ON && !recorder->fired)
			recorder->fired = &options->triggers[i];
	for (int i = 0; i < options->nr_triggers; i++)
		mention_blindness(recorder, &options->triggers[i]);
	for (int i = 0; i < second->reading.nr_parts; i++)
		rows_free(&wholes[i]);
}

/* Once for each cause, which can come and go every second. */
static void mention_lost_traffic(struct recorder *recorder, enum traffic_lack lack)
{
	if (lack < TRAFFIC_FIRST_MISHAP || recorder->told_lacks >> lack & 1)
		return;
	recorder->told_lacks |= 1U << lack;
	notice("some memory bandwidth is not recorded: %s", traffic_lack_text(lack));
	notes_add(&recorder->notes, "Some memory bandwidth was not counted: %s.",
		  traffic_lack_text(lack));
}

static int take_second(const struct interval *second, void *context, struct error *err)
{
	struct recorder *recorder = context;

	if (second->span.to - second->span.from < SHORTEST)
		return 0;
	if (second->repeats)
		return store(recorder, err) ?: write_interval(recorder, second, err);
	if (check_triggers(recorder, &second->reading, err))
		return -1;
	mention_lost_traffic(recorder, second->reading.part->traffic.lack);
	if (recorder->options->nr_triggers)
		step_triggers(recorder, second);
	return gather(recorder, second, err);
}

static char *trigger_job_stem(const struct recorder *recorder, int64_t time)
{
	char *stamp, *stem;

	if (recorder->dir)
		return recording_dir_stem(recorder->dir, time);
	stamp = own_file_stamp(time);
	stem = xasprintf("%s-%s", recorder->options->file, stamp);
	free(stamp);
	return stem;
}

static void start_trigger_job(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	char clock[WHEN_SIZE], zone[WHEN_SIZE], *stem, *heading;
	int64_t time = recorder->span.to;
	struct error why;

	if (recorder->dir && recording_dir_mark_trigger(recorder->dir, time, &why))
		notice("the time around this trigger will be rolled up: %s", why.message);
	stem = trigger_job_stem(recorder, time);
	heading = xasprintf("'%s' fired at %s %s", recorder->fired->text,
			    when_clock(time, 0, clock), when_zone(time, zone));
	notice("%s", heading);
	notes_add(&recorder->notes, "%s: see %s" TRIGGER_JOB_TEXT ".", heading, basename(stem));
	source_yield(recorder->source);
	recorder->trigger_job = trigger_job_start(stem, heading, options->spec.collector,
						  &options->spec.target.cpus);
	recorder->yielded = true;
	recorder->quiet_until = clock_now() + options->cooldown_ns;
	free(heading);
	free(stem);
}

static int tend_trigger_job(struct recorder *recorder, struct error *err)
{
	if (recorder->trigger_job && trigger_job_has_ended(recorder->trigger_job, false)) {
		recorder->trigger_job = 0;
		if (recorder->dir && recording_dir_tidy(recorder->dir, err))
			return -1;
	} else if (recorder->fired && !recorder->trigger_job &&
		   clock_now() >= recorder->quiet_until) {
		start_trigger_job(recorder);
	}
	recorder->fired = NULL;
	if (recorder->trigger_job || !recorder->yielded)
		return 0;
	recorder->yielded = false;
	return source_replan(recorder->source, &recorder->options->request, err);
}

/* One that is cut short still saves what it has found. */
static void end_trigger_job(struct recorder *recorder, bool at_once)
{
	if (!recorder->trigger_job)
		return;
	if (at_once)
		kill(recorder->trigger_job, SIGTERM);
	trigger_job_has_ended(recorder->trigger_job, true);
	if (recorder->dir)
		recording_dir_tidy(recorder->dir, IGNORE_ERROR);
}

static int end_turn(bool last, void *context, struct error *err)
{
	struct recorder *recorder = context;

	if ((last && store(recorder, err)) || sync_files(recorder, err))
		return -1;
	/* Summaries only save readers time, so a full disk may keep the last ones out. */
	if (last && recorder->writer) {
		writer_end_summaries(recorder->writer);
		writer_flush(recorder->writer, IGNORE_ERROR);
	}
	return last ? 0 : tend_trigger_job(recorder, err);
}

/* All the history of another boot is new, whatever the clocks say. */
static void resume_after(struct source_spec *spec, struct tail tail)
{
	struct boot now = boot_now();

	spec->resume = tail.end && (boot_is(&tail.boot, &now) || !*tail.boot.id) ? tail.end : 1;
	spec->resume_booted = boot_is(&tail.boot, &now) ? tail.boot.booted : 0;
}

static int open_source(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = recorder->options;
	struct source_spec spec = options->spec;
	const struct source *source;

	spec.data = SOURCE_FOLLOW;
	spec.if_none = IF_NONE_START;
	spec.to_record = true;
	spec.traffic = true;
	spec.counts = &options->request;
	spec.step_ns = NS_PER_S;
	spec.for_ns = roundup(spec.for_ns, NS_PER_S);
	if (recorder->dir)
		resume_after(&spec, recording_dir_end(options->directory));
	source = recorder->source = source_open(&spec, err);
	if (!source)
		return -1;
	if (options->planned && source->standing && !source->started)
		notice("recording the collection that is already running, whatever the options "
		       "ask for; 'tmactl status' shows it");
	if (source->paused)
		notice("the collection is paused: there is nothing to record until 'tmactl resume'");
	return 0;
}

static int open_files(struct recorder *recorder, struct error *err)
{
	struct recorder_options *options = recorder->options;
	json_t *origin = description_origin(NULL);

	if (options->file)
		recorder->writer = writer_open(options->file, WRITER_NEW, origin, err);
	else
		recorder->dir =
			recording_dir_open(options->directory, options->max_size, origin, err);
	if (recorder->writer)
		writer_summarize(recorder->writer, true);
	json_decref(origin);
	return recorder->writer || recorder->dir ? 0 : -1;
}

int recorder_run(struct recorder_options *options, struct error *err)
{
	struct workload *workload = workload_open(&(struct target_options){ 0 }, 0, err);
	struct recorder recorder = { .options = options };
	struct sink sink = { take_second, .turn = end_turn, .context = &recorder };
	int result = -1;

	alloc_keep_freed();
	if (workload && !open_files(&recorder, err) && !open_source(&recorder, err)) {
		notice("recording to %s%s", options->file ?: options->directory,
		       options->spec.for_ns ? "" : " until interrupted");
		result = source_run(&recorder.source, 1, workload, FOREVER, &sink, err);
		end_trigger_job(&recorder, !recorder.source->ended);
		/* After a full disk, the module's history waits for the next recorder. */
		recorder.source->started &= !result || !recorder.checked;
	}
	source_close(recorder.source);
	writer_close(recorder.writer);
	recording_dir_close(recorder.dir);
	sum_clear(&recorder.sum);
	notes_free(&recorder.notes);
	workload_close(workload);
	return result;
}
