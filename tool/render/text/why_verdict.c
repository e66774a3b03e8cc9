// SPDX-License-Identifier: GPL-2.0
/* The answer in plain words, what to try, and what to run next. */
#include <string.h>

#include "analysis/profile/profile.h"
#include "analysis/why/why.h"
#include "render/text/traffic.h"
#include "util/alloc.h"

#define WORTH_AN_ASIDE 1 /* percent */
#define NAME(name) (cell_phrase(name, 48).text)
#define CGROUP(name) (cell_phrase(name, 76).text)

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
static void say_subject(struct strbuf *buf, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	const struct cpuset *cpus = &why->answer.where.cpus;
	int sockets = count_sockets(breakdown->counts, cpus);

	if (why->target.cgroup)
		strbuf_add(buf, "%s is", CGROUP(why->target.cgroup_name));
	else if (why->target.pid || !cpuset_count(cpus))
		strbuf_add(buf, "%s", why->target.pid ? "Its threads are" : "The CPUs are");
	else
		strbuf_add(buf, "%s",
			   cell_subject(
				   breakdown, cpus,
				   sockets > 1 ? cell_format(", on %d sockets,", sockets).text : "")
				   .text);
}

static void say_cost(struct strbuf *buf, const struct why *why)
{
	const struct model_node *node = node_of(why);

	strbuf_add(buf, "%s%.0f%s", model_unit_is_estimate(node->unit) ? "an estimated " : "",
		   why->answer.where.value,
		   node->unit == MODEL_UNIT_SLOTS || node->unit == MODEL_UNIT_SLOTS_ESTIMATE ?
			   "% of pipeline slots" :
		   node->unit == MODEL_UNIT_UOPS ? "% of micro-operations" :
						   "% of cycles");
	if (topdown_main(&why->topdown)->whole->values[node->index].simplified)
		strbuf_add(buf, " (by a simplified formula)");
}

static void say_function(struct strbuf *buf, const struct profile *profile)
{
	bool of_node = profile->summary.basis == BASIS_NODE;
	const struct hot_code *hot = profile_leader(profile);
	const struct source_line *source;

	if (!hot)
		return;
	source = profile_hottest_line(profile, hot);
	strbuf_add(buf, " %s%s is in %s", hot->share > 0.5 ? "Most" : "The largest part",
		   !of_node	    ? " of the time" :
		   hot->share > 0.5 ? " of it" :
				      "",
		   NAME(hot->label));
	if (source->file)
		strbuf_add(buf, " (%s:%d)", NAME(basename(source->file)), source->line);
	strbuf_add(buf, ".");
}

static void say_whose(struct strbuf *buf, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	const struct whose *whose = &why->whose;
	struct leaders leaders = whose->leaders;

	if (whose->sampled.name)
		strbuf_add(buf, " Of the samples, %.0f%% are in %s.", whose->sampled.percent,
			   CGROUP(whose->sampled.name));
	if (!breakdown)
		return;
	leaders.traffic.stands_out &= why->bus.state != BUS_FULL;
	/* After a sentence on the bus, "it" would not be the node. */
	leaders_say(buf, breakdown->model, &leaders,
		    why_tells_of_bus(why) ? MODEL_NONE : why->answer.where.node);
	if (why->bus.state == BUS_FULL && why->waits_for_memory)
		why_bus_reader(buf, why);
}

static void say_bottleneck(struct strbuf *buf, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);

	say_subject(buf, why);
	strbuf_add(buf, " %s: the bottleneck is %s%s, at ", node_of(why)->phrase,
		   breakdown->verdict.tentative ? "probably " : "", node_of(why)->name);
	say_cost(buf, why);
	strbuf_add(buf, ".");
	if (why->answer.cleared)
		strbuf_add(buf,
			   node_of(why)->traits & TRAIT_SPINNING ?
				   " No contended lock was found behind it, so it may be polling." :
				   " Samples show few modified lines, so this is not contention.");
	say_function(buf, &why->profile);
	why_bus_verdict(buf, why);
	say_whose(buf, why);
}

static void say_code(struct strbuf *buf, const struct line_access *access)
{
	const char *caller = line_lock_caller(access);
	const char *file = caller ? NULL : access->code.source.file;

	strbuf_add(buf, "%s (", NAME(line_actor_name(access)));
	if (file)
		strbuf_add(buf, "%s:%d, ", NAME(basename(file)), access->code.source.line);
	strbuf_add(buf, "in %s)", NAME(access->process ?: "?"));
}

static void say_whose_code(struct strbuf *buf, const struct line *line)
{
	const struct line_access *reader = line_main_actor(line, false);
	const struct line_access *writer = line_main_actor(line, true);

	if (reader && !(writer && !strcmp(line_actor_name(reader), line_actor_name(writer)))) {
		strbuf_add(buf, " The line is read by ");
		say_code(buf, reader);
		strbuf_add(buf, writer ? " and written by " : "; its writers are unknown.");
	} else if (writer) {
		strbuf_add(buf, reader ? " The line is read and written by " :
					 " The line is written by ");
	}
	if (writer) {
		say_code(buf, writer);
		strbuf_add(buf, ".");
	}
}

/* "the cache line of the kernel's mount_lock". */
static void say_line(struct strbuf *buf, const struct contention *contention)
{
	const struct line *line = contention->line;

	strbuf_add(buf, "the cache line%s of %s%s", plural(contention->nr_lines),
		   line->memory == LINE_KERNEL && line->symbol ? "the kernel's " : "",
		   NAME(contention->nr_lines > 1 ? line->symbol : line->title));
}

static void say_contention(struct strbuf *buf, const struct why *why)
{
	static const char *const kinds[] = {
		[SHARING_UNKNOWN] = "contention",
		[SHARING_TRUE] = "contention by true sharing",
		[SHARING_FALSE] = "contention by false sharing",
		[SHARING_MIXED] = "contention by true and false sharing",
	};
	const struct contention *contention = &why->answer.contention;
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	const struct line *line = why->answer.line;

	say_subject(buf, why);
	if (line) {
		strbuf_add(buf, " fighting over ");
		say_line(buf, contention);
	} else {
		strbuf_add(buf, " waiting for cache lines that other cores changed");
	}
	strbuf_add(buf, ": %s%s costs %s%.0f%% of the time", contention->diffuse ? "diffuse " : "",
		   kinds[line ? line->sharing : SHARING_UNKNOWN],
		   contention->basis == CONTENTION_COUNTED ? "an estimated " : "",
		   contention->percent);
	if (contention->basis == CONTENTION_COUNTED &&
	    verdict_contention_cost(breakdown->model, breakdown->whole)->simplified)
		strbuf_add(buf, " (by a simplified formula)");
	strbuf_add(buf, contention->diffuse ? ", and no one line is to blame." : ".");
	if (line)
		say_whose_code(buf, line);
	else
		say_function(buf, &why->profile);
	if (why->whose.writer.name)
		strbuf_add(buf, " The writer runs in %s.", CGROUP(why->whose.writer.name));
	if (!why->whose.writer.name || !why->whose.leaders.cost.row ||
	    strcmp(why->whose.writer.path, why->whose.leaders.cost.row->scope.name) != 0)
		say_whose(buf, why);
}

void why_aside(struct strbuf *buf, const struct why *why)
{
	const struct contention *contention = &why->answer.contention;

	if (why->answer.kind == ANSWER_CONTENTION || contention->basis != CONTENTION_SAMPLED)
		return;
	if (contention->percent < WORTH_AN_ASIDE) {
		strbuf_add(buf, "Under %d%% of the time is lost to contended lines.",
			   WORTH_AN_ASIDE);
		return;
	}
	strbuf_add(buf, "About %.0f%% of the time is lost to ", contention->percent);
	if (contention->line)
		say_line(buf, contention);
	else
		strbuf_add(buf, "contention that is spread over many lines");
	strbuf_add(buf, ".");
	if (contention->percent >= REAL_CONTENTION && contention->error > contention->percent / 4)
		strbuf_add(
			buf,
			" That is only good to +-%.0f points: a longer --for may make it the verdict.",
			contention->error);
}

static void say_unseen(struct strbuf *buf, const struct why *why)
{
	const struct contention *contention = &why->answer.contention;

	if (contention->basis == CONTENTION_UNSEEN)
		strbuf_add(buf, " Contention was not looked for: %s.",
			   topdown_main(&why->topdown)->model->info[MODEL_INFO_CONTENTION] ==
					   MODEL_NONE ?
				   "this CPU has no events for it" :
				   "its events were not counted");
	else if (contention->unsampled)
		strbuf_add(buf, " Contended lines could be the cause, but were not looked for.");
	else if (contention->kernel_unseen)
		strbuf_add(buf, " Contention in the kernel was not looked for, which takes root.");
}

static void say_too_little(struct strbuf *buf, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	enum value_state state = VALUE_IDLE;

	if (breakdown && breakdown->verdict.kind == VERDICT_TOO_LITTLE)
		state = breakdown->whole->values[breakdown->verdict.unseen].state;
	strbuf_add(buf, "There is too little data for a verdict: ");
	if (why->usage.seconds < USAGE_SHORTEST) {
		strbuf_add(buf, "%s %s.",
			   why->ended_by == WAKE_ENDED ? "the process ended after" :
							 "it was watched for only",
			   cell_duration(why->seconds).text);
	} else if (state == VALUE_UNDEFINED) {
		strbuf_add(buf, "the CPUs ran, but their counters saw no pipeline slots.");
	} else {
		strbuf_add(buf, "too few cycles were counted for level 1.");
	}
}

static void say_wait(struct strbuf *buf, const struct why *why)
{
	const struct breakdown *holder = why_holder(why);
	STRBUF(running);

	if (holder)
		wait_say_running(&running, holder);
	wait_say_waiters(buf, why->answer.wait);
	wait_say_chain(buf, why->answer.wait, running.length ? running.text : NULL);
}

static void say_answer(struct strbuf *buf, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	char flaw[REASON_SIZE];

	switch (why->answer.kind) {
	case ANSWER_IMPLAUSIBLE:
		strbuf_add(buf, "There is no verdict, as the counts are implausible: %s.",
			   flaw_text(breakdown->model, &breakdown->whole->flaw, flaw));
		break;
	case ANSWER_TROUBLE:
		usage_trouble(buf, &why->usage, why->answer.trouble);
		if (why->answer.wait) {
			strbuf_add(buf, " ");
			say_wait(buf, why);
		}
		break;
	case ANSWER_WAIT:
		say_wait(buf, why);
		return;
	case ANSWER_CONTENTION:
		say_contention(buf, why);
		break;
	case ANSWER_BOTTLENECK:
		say_bottleneck(buf, why);
		break;
	case ANSWER_BALANCED:
		strbuf_add(buf,
			   "The work is on the CPUs, but no kind of stall is over its threshold.");
		break;
	case ANSWER_BUSY:
		strbuf_add(buf,
			   "Most of the time goes into running on the CPUs. Without %s, "
			   "what their pipelines wait for cannot be seen.",
			   topdown_main(&why->topdown) ? "a model of this CPU" : "counters");
		say_function(buf, &why->profile);
		break;
	default:
		say_too_little(buf, why);
	}
	if (why->answer.kind != ANSWER_BOTTLENECK && why->answer.kind != ANSWER_CONTENTION)
		say_whose(buf, why);
	if (why->answer.kind == ANSWER_BOTTLENECK || why->answer.kind == ANSWER_BALANCED)
		say_unseen(buf, why);
}

void why_verdict(struct strbuf *buf, const struct why *why)
{
	say_answer(buf, why);
	if (why_tells_of_delay(why))
		wait_say_delay(buf, why_worst_delay(why));
}

static const char *sharing_advice(const struct line *line)
{
	if (line->memory == LINE_KERNEL && line->sharing == SHARING_FALSE)
		return "The fields need padding apart in the kernel: try a newer one. Meanwhile, make "
		       "the calls that write the line less often.";
	if (line->memory == LINE_KERNEL && line->die_samples > line->remote_samples)
		return "Back off: make the calls that write this line less often, or fewer at once. "
		       "Keeping them under one L3 makes each move far cheaper.";
	if (line->memory == LINE_KERNEL)
		return "Back off: make the calls that write this line less often, or fewer at once. "
		       "Keeping them on one socket makes each move cheaper.";
	if (line->sharing == SHARING_UNKNOWN)
		return "Sample for longer, to learn whether the data is shared or only the line.";
	if (line->sharing == SHARING_FALSE && line->paired)
		return "Pad the fields further apart, with alignas(128): the CPU fetches lines in pairs.";
	if (line->sharing == SHARING_FALSE)
		return "Pad the fields apart: give each writer's data a line of its own, with "
		       "alignas(64).";
	if (line->lost.spinning > line->lost.share / 2)
		return "Most of it is spinning. Hold the lock for less time, or shard it; padding will not help.";
	if (line->sharing == SHARING_MIXED)
		return "First pad the unrelated fields apart, with alignas(64). Then shard what is "
		       "really shared by thread or CPU, or back off between attempts.";
	return "Padding will not help. Shard the data or its lock by thread or CPU, batch the "
	       "updates, or back off between attempts.";
}

void why_advice(struct strbuf *buf, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	const struct answer *answer = &why->answer;

	if (answer->kind == ANSWER_BOTTLENECK && breakdown->verdict.tentative)
		strbuf_add(buf, "First make sure, with a longer --for. ");
	if (answer->kind == ANSWER_IMPLAUSIBLE)
		strbuf_add(buf, "%s", flaw_advice(breakdown->counts, &breakdown->whole->flaw));
	else if (answer->trouble == TROUBLE_IDLE && why_tells_of_delay(why))
		strbuf_add(buf, "%s 'tmactl latency' shows what that does to a function's calls.",
			   wait_advice(&(struct wait){ .kind = why_worst_delay(why)->kind }));
	else if (answer->wait && answer->trouble != TROUBLE_MEMORY &&
		 answer->trouble != TROUBLE_THROTTLED)
		strbuf_add(buf, "%s", wait_advice(answer->wait));
	else if (answer->kind == ANSWER_TROUBLE)
		strbuf_add(buf, "%s", usage_advice(&why->usage, answer->trouble));
	else if (answer->line)
		strbuf_add(buf, "%s", sharing_advice(answer->line));
	else if (answer->kind == ANSWER_CONTENTION)
		strbuf_add(buf,
			   "Share less: keep each piece of data with one thread, and threads that "
			   "work together on one %s.",
			   topdown_main(&why->topdown)->model->vendor == MODEL_VENDOR_AMD ?
				   "core complex" :
				   "socket");
	else if (answer->cleared && node_of(why)->traits & TRAIT_SPINNING)
		strbuf_add(
			buf,
			"If the threads wait for work, nothing is wrong. Let them sleep instead, "
			"if the CPUs are needed for something else.");
	else if (answer->cleared && node_of(why)->unit == MODEL_UNIT_CYCLES)
		strbuf_add(buf,
			   "Atomic operations cost this much even when nobody else wants the data. "
			   "Do fewer, or none on data that only one thread uses.");
	else if (answer->cleared)
		strbuf_add(buf,
			   "The data is shared, but hardly written. Give each socket or thread its "
			   "own copy, or keep its readers together.");
	else if (why_bus_advice(why))
		strbuf_add(buf, "%s", why_bus_advice(why));
	else if (answer->where.node != MODEL_NONE)
		strbuf_add(buf, "%s%s",
			   node_of(why)->traits & TRAIT_UNSTALLED ?
				   "Look at the algorithm: the pipelines are not kept waiting. " :
				   "",
			   node_of(why)->full_advice);
	else if (answer->kind == ANSWER_BALANCED)
		strbuf_add(buf, "Look at the algorithm: only doing less work will gain much.");
	else if (answer->kind == ANSWER_BUSY && profile_leader(&why->profile))
		strbuf_add(buf, "Do less in %s, or call it less often. %s",
			   NAME(profile_leader(&why->profile)->label),
			   why->steps[STEP_TOP_DOWN].error.remedy);
	else if (answer->kind == ANSWER_BUSY && topdown_main(&why->topdown))
		strbuf_add(buf, "'tmactl profile' shows where the cycles go.");
	else if (answer->kind == ANSWER_BUSY)
		strbuf_add(buf, "%s", why->steps[STEP_TOP_DOWN].error.remedy);
	else
		strbuf_add(buf, "Watch a steady load for a second or more.");
	unwrap(buf->text);
}

/* Its id or its path, which unlike a name is never ambiguous; unless a shell would act on that. */
static void say_cgroup(struct strbuf *buf, const char *cgroup)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789/._-@:";
	struct cgroup_path path = cgroup_path_parse(cgroup);

	if (path.container_end && !path.monitor && !cgroup[path.container_end])
		strbuf_add(buf, " --cgroup %.*s", CGROUP_SHORT_ID, path.container_id);
	else if (path.pod_end && !cgroup[path.pod_end])
		strbuf_add(buf, " --cgroup %s", path.pod_uid);
	else
		strbuf_add(buf, " --cgroup %s", cgroup[strspn(cgroup, plain)] ? "WHICH" : cgroup);
}

/* The same target again. A command's own words could be anything, so they are not repeated. */
static void say_target(struct strbuf *buf, const struct why *why)
{
	if (why->target.at_exec) {
		strbuf_add(buf, " -- COMMAND");
	} else if (why->target.pid) {
		strbuf_add(buf, " -p %d", why->target.pid);
	} else if (why->target.cgroup) {
		say_cgroup(buf, why->target.cgroup);
	} else if (cpuset_count(&why->target.cpus)) {
		AUTO_FREE char *list = cpuset_format(&why->target.cpus);

		strbuf_add(buf, " --cpus %s", list);
	}
}

void why_next(struct strbuf *buf, const struct why *why)
{
	const struct answer *answer = &why->answer;

	if (answer->wait)
		strbuf_add(buf, "tmactl waits");
	else if (answer->kind == ANSWER_CONTENTION && why->steps[STEP_LINES].state != STEP_FAILED)
		strbuf_add(buf, "tmactl lines");
	else if (answer->where.node != MODEL_NONE)
		strbuf_add(buf, "tmactl profile %s", node_of(why)->name);
	else if (why->steps[STEP_TOP_DOWN].state == STEP_FAILED && answer->kind == ANSWER_BUSY)
		strbuf_add(buf, "tmactl doctor");
	else if (why->steps[STEP_TOP_DOWN].state == STEP_SKIPPED && answer->trouble != TROUBLE_IDLE)
		strbuf_add(buf, "tmactl why --keep-going");
	if (buf->text[0] && answer->kind != ANSWER_BUSY)
		say_target(buf, why);
}
