// SPDX-License-Identifier: GPL-2.0
/* Runs a source of waits into the ledger, and says what the result lacks. */
#include "analysis/waits/waits.h"

#include <inttypes.h>

#include "analysis/waits/findings.h"
#include "analysis/waits/history.h"
#include "util/alloc.h"
#include "util/strbuf.h"

#define SAMPLE_MEMORY ((size_t)8 << 20)

struct waits_job {
	struct waits_request request;
	struct source
		*samples; /* of the CPU clock, where the source has no stacks of running threads */
	struct ledger ledger;
	struct wait_history history;
	bool finished;
};

const char *wait_kind_name(enum wait_kind kind)
{
	static const char *const names[] = {
		[WAIT_FUTEX] = "futex",		[WAIT_MUTEX] = "mutex",
		[WAIT_RWSEM] = "rwsem",		[WAIT_SPINLOCK] = "spinlock",
		[WAIT_DISK] = "disk",		[WAIT_NETWORK] = "network",
		[WAIT_PIPE] = "pipe",		[WAIT_TIMER] = "timer",
		[WAIT_RUN_QUEUE] = "run_queue", [WAIT_THROTTLED] = "throttled",
		[WAIT_OTHER] = "other",		[WAIT_NONE] = NULL,
	};

	return names[kind];
}

struct waits_job *waits_of(struct source *source, struct source *samples,
			   const struct waits_request *request)
{
	struct waits_job *job = xcalloc(1, sizeof(*job));

	job->request = *request;
	job->samples = samples;
	ledger_init(&job->ledger, source);
	wait_history_init(&job->history, &job->ledger);
	return job;
}

struct waits_job *waits_open(const struct target *target, const struct host *host,
			     const struct waits_request *request, struct error *err)
{
	struct sample_request clock = { BASIS_CLOCK, .callers = RECORD_MAX_CALLERS,
					.memory = SAMPLE_MEMORY };
	struct source_spec spec = { SOURCE_WAITS, .target = *target, .host = host,
				    .samples = &clock, .idle_stacks = request->all };
	struct source *source = source_open(&spec, err), *samples = NULL;
	struct error refusal;

	if (!source)
		return NULL;
	spec.data = SOURCE_SAMPLES;
	if (!source->waits.traced && !(samples = source_open(&spec, &refusal)))
		notes_add(&source->notes, "The code of a holder that runs is not known: %s.",
			  refusal.message);
	return waits_of(source, samples, request);
}

size_t waits_sources(const struct waits_job *job, struct source *sources[WAITS_SOURCES])
{
	sources[0] = job->ledger.source;
	sources[1] = job->samples;
	return job->samples ? 2 : 1;
}

void waits_take(const struct record *record, void *context)
{
	struct waits_job *job = context;

	switch (record->kind) {
	case RECORD_SAMPLE:
	case RECORD_SNAPSHOT:
	case RECORD_WAIT_TOTAL:
	case RECORD_WAIT_EVENT:
		wait_history_take(&job->history, record);
		break;
	default:
		spaces_update(job->ledger.spaces, record);
	}
}

static bool lacks_holder(const struct waits *waits, enum wait_kind kind)
{
	for (size_t i = 0; i < waits->nr; i++)
		if (waits->at[i].kind == kind && !waits->at[i].nr_holders)
			return true;
	return false;
}

static void add_notes(const struct ledger *ledger, struct waits *waits)
{
	const struct wait_summary *summary = &waits->summary;
	double lost = ((double)summary->lost_ns + ledger->dropped_ns) / NS_PER_S;
	struct notes *notes = &waits->notes;

	notes_add_all(notes, &ledger->source->notes);
	if (lost > 0)
		notes_add(
			notes,
			"%.3g s of waiting is missing, because a table was full. Narrow the target with -p or --cgroup.",
			lost);
	if (summary->untracked_threads)
		notes_add(notes,
			  "%" PRIu64
			  " new thread%s not seen, because the table of threads was full.",
			  summary->untracked_threads,
			  summary->untracked_threads == 1 ? " was" : "s were");
	if (summary->lost_records)
		notes_add(
			notes,
			"%" PRIu64
			" record%s lost because a buffer was full, so some stacks, holders and spinning are missing.",
			summary->lost_records, summary->lost_records == 1 ? " was" : "s were");
	if (ledger->full)
		notes_add(notes,
			  "Some stacks and holders were dropped to stay within the memory limit.");
	if (summary->traced && !summary->kernel_locks)
		notes_add(
			notes,
			"This kernel lacks the contention tracepoints of Linux 5.19. Spinlocks are not seen, and of its sleeping locks only mmap_lock has a name and a holder.");
	if (lacks_holder(waits, WAIT_SPINLOCK))
		notes_add(
			notes,
			"A spinlock's holder is known only while it has a lasting queue. 'tmactl lines' finds the code that writes it.");
	symbols_note_gaps(ledger->symbols, notes);
}

void waits_finish(struct waits_job *job, const struct sink *sink)
{
	source_finish(job->ledger.source, sink);
	job->finished = true;
}

int waits_cause(struct waits_job *job, const struct wait_thread *thread, const struct wait_on *on)
{
	const struct cause *cause = ledger_cause(&job->ledger, thread, on);

	return cause ? (int)hashmap_index(&job->ledger.causes, cause) : NO_CAUSE;
}

const struct wait *waits_of_cause(const struct waits *waits, int cause)
{
	return (size_t)cause < waits->nr_causes && waits->of_cause[cause] ?
		       &waits->at[waits->of_cause[cause] - 1] :
		       NULL;
}

void waits_close(struct waits_job *job, struct waits *waits)
{
	struct source *source = job->ledger.source;

	if (!job->finished)
		waits_finish(job, &(struct sink){ .record = waits_take, .context = job });
	source_close(job->samples);
	wait_history_close(&job->history);
	*waits = (struct waits){ source->waits,
				 (double)(source->waits.end - source->waits.start) / NS_PER_S,
				 .names = job->ledger.names };
	waits_find(&job->ledger, &job->request, waits);
	add_notes(&job->ledger, waits);
	source_close(source);
	ledger_free(&job->ledger);
	free(job);
}

int waits_measure(struct workload *workload, uint64_t ns, const struct waits_request *request,
		  struct waits *waits, struct error *err)
{
	struct waits_job *job = waits_open(workload_target(workload), NULL, request, err);
	struct source *sources[WAITS_SOURCES];
	int result;

	if (!job)
		return -1;
	result = source_run(sources, waits_sources(job, sources), workload, ns,
			    &(struct sink){ .record = waits_take, .context = job }, err);
	waits_close(job, waits);
	if (result)
		waits_free(waits);
	return result;
}

void waits_free(struct waits *waits)
{
	free(waits->at);
	free(waits->of_cause);
	notes_free(&waits->notes);
	stacks_free(waits->stacks);
	names_free(waits->names);
	*waits = (struct waits){ 0 };
}
