// SPDX-License-Identifier: GPL-2.0
/* One run finds the hot lines; then each of them gets its share of the time under coz. */
#include "analysis/whatif/whatif.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/whatif/coz.h"
#include "util/alloc.h"
#include "util/clock.h"

#define CROWDED 0.2
#define SURVEY_SHARE 0.1 /* of the time */
#define SURVEY_LINES 100
#define SMALLEST_SHARE 0.01
#define SHORTEST_TURN_NS (4 * NS_PER_S) /* enough for the fewest experiments that give a gain */

struct study {
	const struct whatif_request *request;
	struct whatif *whatif;
	double running, queued;
	struct error first_refusal;
};

static int survey(const struct whatif_request *request, struct whatif *whatif, struct error *err)
{
	struct profile_request sampling = { .node = PROFILE_CYCLES,
					    .ns = (uint64_t)(SURVEY_SHARE * (double)request->ns),
					    .top = SURVEY_LINES };
	struct workload *workload =
		workload_open(&(struct target_options){ .command = request->command },
			      WORKLOAD_DIVERT_OUTPUT, err);
	int result = workload ? profile_sample(workload, &sampling, &whatif->profile, err) : -1;

	if (!result && workload_wait(workload, 0) == WAKE_INTERRUPTED) {
		result = fail(err, EINTR, "interrupted before any experiment");
	} else if (!result && workload_finish(workload, true)) {
		workload_mention_failure(request->command[0], workload_finish(workload, true));
		result = fail(err, ECHILD, "a command that fails cannot be experimented on");
	}
	workload_close(workload);
	return result;
}

/* The kernel and the system's libraries are neither the user's to change nor coz's to read. */
static bool is_users(const struct code *code)
{
	return code->object[0] == '/' && !strstr(code->object, "/lib/x86_64-linux-gnu/") &&
	       !strstr(code->object, "/lib/aarch64-linux-gnu/") && !strstr(code->object, "/lib64/");
}

/* A line that was inlined into several functions is listed for each, but is one line to coz. */
static void add_candidate(struct whatif *whatif, const struct hot_code *hot, int room)
{
	const struct source_line *source = &hot->code.source;

	for (int i = 0; i < whatif->nr_candidates; i++) {
		struct candidate *known = &whatif->candidates[i];

		if (known->code.source.line == source->line &&
		    !strcmp(known->code.source.file, source->file)) {
			known->share += hot->share;
			return;
		}
	}
	if (whatif->nr_candidates < room && hot->share >= SMALLEST_SHARE)
		whatif->candidates[whatif->nr_candidates++] =
			(struct candidate){ hot->code, hot->share, .gain = { NAN, NAN, NAN } };
}

static int by_share(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return (a->share < b->share) - (a->share > b->share);
}

static int by_gain(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	double x = fmax(a->gain.value, -INFINITY), y = fmax(b->gain.value, -INFINITY);

	return x == y ? by_share(a, b) : x < y ? 1 : -1;
}

static int choose_candidates(const struct whatif_request *request, struct whatif *whatif,
			     struct error *err)
{
	const struct profile *profile = &whatif->profile;
	int room = (int)fmax(
		fmin(request->lines, (1 - SURVEY_SHARE) * (double)request->ns / SHORTEST_TURN_NS),
		1);

	for (size_t i = 0; i < profile->nr_lines; i++)
		if (is_users(&profile->lines[i].code))
			add_candidate(whatif, &profile->lines[i], room);
	if (whatif->nr_candidates) {
		qsort(whatif->candidates, whatif->nr_candidates, sizeof(*whatif->candidates),
		      by_share);
		whatif->candidates->hottest = true;
		return 0;
	}
	if (profile->nr_lines && is_users(&profile->functions->code) &&
	    profile->functions->code.source.file)
		return fail(err, ENODATA, "no line takes even %.0f%% of the time",
			    100 * SMALLEST_SHARE);
	for (size_t i = 0; i < profile->nr_functions; i++) {
		const struct hot_code *hot = &profile->functions[i];

		if (is_users(&hot->code) && !hot->code.source.file) {
			fail(err, ENODATA, "%.300s has no debug information", hot->code.object);
			return remedy(err, COZ_REBUILD);
		}
	}
	fail(err, ENODATA, "the command spent next to no time in code of its own");
	return remedy(err,
		      "Give it work for several seconds. 'tmactl why' says where its time goes.");
}

static int no_progress(const struct study *study, struct error *err)
{
	if (study->request->point)
		fail(err, ENODATA, "no experiment saw a progress point called '%.100s'",
		     study->request->point);
	else
		fail(err, ENODATA, "no experiment saw a progress point");
	return remedy(err, "Include <coz.h>, and put COZ_PROGRESS; where a unit of work ends.\n"
			   "It must be reached ten times a second or more, for several seconds.");
}

static int judge(struct study *study, struct candidate *candidate, const struct coz_run *run,
		 struct error *err)
{
	const char *point = study->request->point ?: experiments_main_point(&run->experiments);
	struct whatif *whatif = study->whatif;

	if (whatif->point || point)
		candidate->gain = experiments_gain(&run->experiments, whatif->point ?: point);
	if (!whatif->point && candidate->gain.experiments)
		whatif->point = xstrdup(point);
	if (!whatif->point)
		return run->interrupted ? fail(err, EINTR, "interrupted before any experiment") :
					  no_progress(study, err);
	if (isnan(candidate->gain.value))
		candidate->reason = xstrdup("too few experiments");
	return 0;
}

static int try_line(struct study *study, struct candidate *candidate, uint64_t ns,
		    struct error *err)
{
	struct coz_run run = { 0 };
	int result = coz_experiment(study->request->command, &candidate->code, ns, &run, err);

	study->running += run.running;
	study->queued += run.queued;
	study->whatif->interrupted = run.interrupted;
	if (!result) {
		result = judge(study, candidate, &run, err);
	} else if (err->code == ENOENT || study->whatif->point) {
		candidate->reason = xstrdup(err->message);
		if (!study->first_refusal.status)
			study->first_refusal = *err;
		result = 0;
	}
	experiments_free(&run.experiments);
	return result;
}

static int try_lines(struct study *study, struct error *err)
{
	struct whatif *whatif = study->whatif;
	uint64_t ns =
		(uint64_t)((1 - SURVEY_SHARE) * (double)study->request->ns) / whatif->nr_candidates;

	for (int i = 0; i < whatif->nr_candidates; i++) {
		if (whatif->interrupted) {
			whatif->candidates[i].reason = xstrdup("interrupted");
			continue;
		}
		notice("experimenting on line %d of %d, for %.0f s", i + 1, whatif->nr_candidates,
		       (double)ns / NS_PER_S);
		if (try_line(study, &whatif->candidates[i], ns, err))
			return -1;
	}
	if (!whatif->point) {
		*err = study->first_refusal;
		return -1;
	}
	whatif->crowding = study->queued / study->running;
	qsort(whatif->candidates, whatif->nr_candidates, sizeof(*whatif->candidates), by_gain);
	return 0;
}

void whatif_judge(struct whatif *whatif)
{
	const struct candidate *hottest = whatif->candidates;

	for (int i = whatif->nr_candidates; i--;) {
		struct candidate *candidate = &whatif->candidates[i];

		candidate->pays = candidate->gain.low > 0;
		whatif->best = candidate->pays ? candidate : whatif->best;
		hottest = candidate->hottest ? candidate : hottest;
	}
	if (whatif->best && hottest->gain.high < whatif->best->gain.low)
		whatif->decoy = hottest;
	whatif->crowded = whatif->crowding > CROWDED;
}

int whatif_run(const struct whatif_request *request, struct whatif *whatif, struct error *err)
{
	struct study study = { .request = request, .whatif = whatif };
	uint64_t start = clock_now();

	*whatif = (struct whatif){ 0 };
	if (coz_check(err) || survey(request, whatif, err) ||
	    choose_candidates(request, whatif, err) || try_lines(&study, err)) {
		whatif_free(whatif);
		return -1;
	}
	whatif->seconds = (double)(clock_now() - start) / NS_PER_S;
	whatif_judge(whatif);
	return 0;
}

void whatif_free(struct whatif *whatif)
{
	for (int i = 0; i < whatif->nr_candidates; i++)
		free(whatif->candidates[i].reason);
	free(whatif->point);
	if (whatif->profile.names)
		profile_free(&whatif->profile);
	*whatif = (struct whatif){ 0 };
}
