// SPDX-License-Identifier: GPL-2.0
/* Checks precise sampling, by taking the samples that "lines" would on a line that is known. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "analysis/doctor/loads.h"
#include "analysis/doctor/trials.h"
#include "source/source.h"
#include "util/clock.h"

#define SAMPLING_NS (2 * NS_PER_S)
#define START_US 50000

struct hits {
	struct load *load;
	int samples;
	int loads, stores; /* of the load's line, each with its exact instruction */
};

static void take_record(const struct record *record, void *context)
{
	struct hits *hits = context;

	if (record->kind != RECORD_SAMPLE)
		return;
	hits->samples++;
	if (!record->sample.exact || !load_owns(hits->load, record->sample.address))
		return;
	hits->stores += record->sample.mem == MEM_STORE || record->sample.modifies;
	hits->loads += record->sample.mem < MEM_STORE;
}

static void *run_load(void *load)
{
	load_run(load, SAMPLING_NS);
	return NULL;
}

/* The load has threads of its own, which start first: a later thread's periods are not adapted. */
static int sample(struct hits *hits, struct error *err)
{
	struct sample_request request = { BASIS_ACCESSES, .memory = SAMPLE_DEFAULT_MEMORY / 4 };
	struct source_spec spec = { SOURCE_SAMPLES, .target.pid = getpid(), .samples = &request };
	struct sink sink = { .record = take_record, .context = hits };
	struct source *source;
	pthread_t thread;
	int result = pthread_create(&thread, NULL, run_load, hits->load);

	if (result)
		return fail(err, result, "cannot start a thread: %s", strerror(result));
	usleep(START_US);
	source = source_open(&spec, err);
	result = source ? source_run(&source, 1, NULL, SAMPLING_NS, &sink, err) : -1;
	source_close(source);
	pthread_join(thread, NULL);
	return result;
}

void try_sampling(const struct bench *bench)
{
	struct hits hits = { 0 };
	struct error err;

	if (bench->partner < 0) {
		found(bench->findings, "sampling", GRADE_SKIPPED, "it takes two cores");
		return;
	}
	hits.load = load_prepare(LOAD_SHARING, bench->partner, &err);
	if (!hits.load) {
		found_error(bench->findings, "sampling", GRADE_SKIPPED, &err);
		return;
	}
	if (!sample(&hits, &err))
		found(bench->findings, "sampling",
		      hits.loads && hits.stores ? GRADE_OK : GRADE_FAILED,
		      "of %d samples, %d loads and %d stores name a contended line exactly",
		      hits.samples, hits.loads, hits.stores);
	else if (err.code == ENOTSUP || err.code == EACCES)
		found(bench->findings, "sampling", GRADE_SKIPPED, "%s", err.message);
	else
		found_error(bench->findings, "sampling", GRADE_FAILED, &err);
	load_free(hits.load);
}
