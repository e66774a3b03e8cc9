// SPDX-License-Identifier: GPL-2.0
/* The answer in plain words, what to try, and what to run next. */
#include <stdlib.h>
#include <string.h>

#include "render/profile.h"
#include "render/why.h"
#include "render/words.h"

#define NAME_WIDTH 48

static const struct model_node *node_of(const struct why *why)
{
	return &topdown_main(&why->topdown)->model->nodes[why->answer.where.node];
}

static int count_sockets(const struct counts *counts, const struct cpuset *cpus)
{
	struct cpuset sockets = { 0 };

	cpuset_for_each(cpu, cpus)
		if (cpu < counts->nr_places && counts->places[cpu].socket >= 0)
			cpuset_add(&sockets, counts->places[cpu].socket);
	return cpuset_count(&sockets);
}

/* "CPUs 0-3, on 2 sockets, are". */
static void say_subject(struct prose *prose, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	const struct cpuset *cpus = &why->answer.where.cpus;
	int sockets = count_sockets(breakdown->counts, cpus);
	bool one = cpuset_count(cpus) == 1;
	char *place;

	if (why->target.pid || !cpuset_count(cpus)) {
		prose_add(prose, "%s", why->target.pid ? "Its threads are" : "The CPUs are");
		return;
	}
	place = words_place(breakdown, cpus);
	if (place[0] >= 'a' && place[0] <= 'z')
		place[0] += 'A' - 'a';
	one |= place[0] == 'S';
	prose_take(prose, place);
	if (sockets > 1)
		prose_add(prose, ", on %d sockets,", sockets);
	prose_add(prose, one ? " is" : " are");
}

static void say_cost(struct prose *prose, const struct why *why)
{
	const struct model_node *node = node_of(why);

	prose_add(prose, "%s%.0f%s", model_unit_is_estimate(node->unit) ? "an estimated " : "",
		  why->answer.where.value,
		  node->unit == MODEL_UNIT_SLOTS || node->unit == MODEL_UNIT_SLOTS_ESTIMATE ?
			  "% of pipeline slots" :
		  node->unit == MODEL_UNIT_UOPS ? "% of micro-operations" :
						  "% of cycles");
}

static void say_function(struct prose *prose, const struct profile *profile)
{
	const struct hot_code *hot = profile_leader(profile);
	const struct source_line *source;

	if (!hot)
		return;
	source = profile_hottest_line(profile, hot);
	prose_add(prose, hot->share > 0.5 ? " Most of it is in " : " The largest part is in ");
	prose_name(prose, hot->label, NAME_WIDTH);
	if (source->file) {
		prose_add(prose, " (");
		prose_name(prose, basename(source->file), NAME_WIDTH);
		prose_add(prose, ":%d)", source->line);
	}
	prose_add(prose, ".");
}

static void say_bottleneck(struct prose *prose, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);

	say_subject(prose, why);
	prose_add(prose, " %s: the bottleneck is %s%s, at ", node_of(why)->phrase,
		  breakdown->verdict.tentative ? "probably " : "", node_of(why)->name);
	say_cost(prose, why);
	prose_add(prose, ".");
	if (why->profile.summary.basis == BASIS_NODE)
		say_function(prose, &why->profile);
}

static bool writes(const struct line_access *access)
{
	return access->store || access->modifies;
}

static bool same_text(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

/* An access by the function that has the most samples among the line's writers, or its readers. */
static const struct line_access *main_access(const struct line *line, bool writer)
{
	const struct line_access *end = line->accesses + line->nr_accesses, *best = NULL;
	uint64_t most = 0;

	for (const struct line_access *one = line->accesses; one < end; one++) {
		uint64_t samples = 0;

		for (const struct line_access *other = line->accesses; other < end; other++)
			if (writes(other) == writer &&
			    same_text(one->code.function, other->code.function))
				samples += other->samples;
		if (writes(one) == writer &&
		    (samples > most || (best && samples == most && one->samples > best->samples))) {
			most = samples;
			best = one;
		}
	}
	return best;
}

/* The kernel's locking functions say little, so their caller stands in for them. */
static void say_code(struct prose *prose, const struct line_access *access)
{
	bool locking = !strncmp(access->code.function, "_raw_", strlen("_raw_")) &&
		       access->nr_paths && access->paths->depth;
	const char *file = locking ? NULL : access->code.source.file;

	prose_name(prose, locking ? access->paths->callers[0] : access->code.function, NAME_WIDTH);
	prose_add(prose, " (");
	if (file) {
		prose_name(prose, basename(file), NAME_WIDTH);
		prose_add(prose, ":%d, ", access->code.source.line);
	}
	prose_add(prose, "in ");
	prose_name(prose, access->process ? access->process : "?", NAME_WIDTH);
	prose_add(prose, ")");
}

static void say_whose_code(struct prose *prose, const struct line *line)
{
	const struct line_access *reader = main_access(line, false),
				 *writer = main_access(line, true);

	if (reader && !(writer && same_text(reader->code.function, writer->code.function))) {
		prose_add(prose, " It is read by ");
		say_code(prose, reader);
		prose_add(prose, writer ? " and written by " : "; its writers are unknown.");
	} else if (writer) {
		prose_add(prose, reader ? " It is read and written by " : " It is written by ");
	}
	if (writer) {
		say_code(prose, writer);
		prose_add(prose, ".");
	}
}

static void say_contention(struct prose *prose, const struct why *why)
{
	static const char *const kinds[] = {
		[SHARING_UNKNOWN] = "contention",
		[SHARING_TRUE] = "contention by true sharing",
		[SHARING_FALSE] = "contention by false sharing",
		[SHARING_MIXED] = "contention by true and false sharing",
	};
	const struct line *line = why->answer.line;

	say_subject(prose, why);
	if (line) {
		prose_add(prose, " fighting over %scache line%s of %s",
			  line->share < 0.5 ? "" : "the ",
			  line->share < 0.5 ? "s, above all that" : "",
			  line->memory == LINE_KERNEL && line->symbol ? "the kernel's " : "");
		prose_name(prose, line->title, NAME_WIDTH);
	} else {
		prose_add(prose, " %s", node_of(why)->phrase);
	}
	prose_add(prose, ": %s, with %s at ", kinds[line ? line->sharing : SHARING_UNKNOWN],
		  node_of(why)->name);
	say_cost(prose, why);
	prose_add(prose, ".");
	if (line)
		say_whose_code(prose, line);
}

static void say_too_little(struct prose *prose, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	enum value_state state = VALUE_IDLE;

	if (breakdown && breakdown->verdict.kind == VERDICT_TOO_LITTLE)
		state = breakdown->whole->values[breakdown->verdict.unseen].state;
	prose_add(prose, "There is too little data for a verdict: ");
	if (why->usage.seconds < USAGE_SHORTEST) {
		prose_add(prose, why->ended_by == WAKE_ENDED ? "the process ended after " :
							       "it was watched for only ");
		prose_take(prose, words_duration(why->seconds));
		prose_add(prose, ".");
	} else if (state == VALUE_UNDEFINED) {
		prose_add(prose, "the CPUs ran, but their counters saw no pipeline slots.");
	} else {
		prose_add(prose, "too few cycles were counted for level 1.");
	}
}

void why_verdict(struct prose *prose, const struct why *why)
{
	switch (why->answer.kind) {
	case ANSWER_TROUBLE:
		usage_trouble(prose, &why->usage, why->answer.trouble);
		break;
	case ANSWER_CONTENTION:
		say_contention(prose, why);
		break;
	case ANSWER_BOTTLENECK:
		say_bottleneck(prose, why);
		break;
	case ANSWER_BALANCED:
		prose_add(prose,
			  "The work is on the CPUs, but no kind of stall is over its threshold.");
		break;
	case ANSWER_BUSY:
		prose_add(prose,
			  "Most of the time goes into running on the CPUs. Without counters, "
			  "what their pipelines wait for cannot be seen.");
		break;
	default:
		say_too_little(prose, why);
	}
}

static const char *sharing_advice(const struct line *line)
{
	if (line->memory == LINE_KERNEL && line->sharing == SHARING_FALSE)
		return "The fields need padding apart in the kernel: try a newer one. Meanwhile, make "
		       "the calls that write the line less often.";
	if (line->memory == LINE_KERNEL)
		return "Back off: make the calls that write this line less often, or fewer at once. "
		       "Keeping them on one socket makes each move cheaper.";
	if (line->sharing == SHARING_UNKNOWN)
		return "Sample for longer, to learn whether the data is shared or only the line.";
	if (line->sharing == SHARING_FALSE)
		return "Pad the fields apart: give each writer's data a line of its own, with "
		       "alignas(64).";
	if (line->sharing == SHARING_MIXED)
		return "First pad the unrelated fields apart, with alignas(64). Then shard what is "
		       "really shared by thread or CPU, or back off between attempts.";
	return "Padding will not help. Shard the data or its lock by thread or CPU, batch the "
	       "updates, or back off between attempts.";
}

void why_advice(struct prose *prose, const struct why *why)
{
	const struct answer *answer = &why->answer;

	if (answer->kind == ANSWER_TROUBLE)
		prose_add(prose, "%s", usage_advice(&why->usage, answer->trouble));
	else if (answer->line)
		prose_add(prose, "%s", sharing_advice(answer->line));
	else if (answer->where.node != MODEL_NONE)
		prose_add(prose, "%s%s",
			  node_of(why)->traits & TRAIT_UNSTALLED ?
				  "Look at the algorithm: the pipelines are not kept waiting. " :
				  "",
			  node_of(why)->full_advice);
	else if (answer->kind == ANSWER_BALANCED)
		prose_add(prose, "Look at the algorithm: only doing less work will gain much.");
	else if (answer->kind == ANSWER_BUSY)
		prose_add(prose, "%s", why->steps[STEP_TOP_DOWN].error.remedy);
	else
		prose_add(prose, "Watch a steady load for a second or more.");
}

/* The same target again. A command's own words could be anything, so they are not repeated. */
static void say_target(struct prose *prose, const struct why *why)
{
	if (why->target.at_exec) {
		prose_add(prose, " -- COMMAND");
	} else if (why->target.pid) {
		prose_add(prose, " -p %d", why->target.pid);
	} else if (cpuset_count(&why->target.cpus)) {
		prose_add(prose, " --cpus ");
		prose_take(prose, cpuset_format(&why->target.cpus));
	}
}

void why_next(struct prose *prose, const struct why *why)
{
	const struct answer *answer = &why->answer;

	if (answer->kind == ANSWER_BOTTLENECK)
		prose_add(prose, "tmactl profile %s", node_of(why)->name);
	else if (answer->kind == ANSWER_CONTENTION && why->steps[STEP_LINES].state != STEP_FAILED)
		prose_add(prose, "tmactl lines");
	else if (why->steps[STEP_TOP_DOWN].state == STEP_FAILED && answer->kind == ANSWER_BUSY)
		prose_add(prose, "tmactl doctor");
	else if (why->steps[STEP_TOP_DOWN].state == STEP_SKIPPED && answer->trouble != TROUBLE_IDLE)
		prose_add(prose, "tmactl why --keep-going");
	if (prose->text[0] && answer->kind != ANSWER_BUSY)
		say_target(prose, why);
}
