// SPDX-License-Identifier: GPL-2.0
/* The table of options, and the parsers of their values. */
#include "cmd/options.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/whatif/whatif.h"
#include "cmd/top/row_list.h"
#include "os/process.h"
#include "source/recording/directory.h"
#include "uapi/tma.h"
#include "util/alloc.h"
#include "util/names.h"
#include "util/parse.h"

#define SAMPLE_NS (5 * NS_PER_S)
#define MAX_COUNTERS 32

#define PARSER(name)                                                            \
	static int name(const struct option_kind *kind __attribute__((unused)), \
			char *text __attribute__((unused)), void *field,        \
			struct error *err __attribute__((unused)))

PARSER(as_text)
{
	*(char **)field = text;
	return 0;
}

/* An empty one is mostly a shell's variable that was not set, and must not mean everything. */
PARSER(as_cgroup)
{
	char *end = text + strlen(text);

	while (end > text && strchr(" \t\r\n", end[-1]))
		*--end = '\0';
	text += strspn(text, " \t");
	if (*text)
		return as_text(kind, text, field, err);
	return fail_usage(err,
			  "--cgroup takes a path, a unit, or a pod's or container's name or id");
}

PARSER(as_flag)
{
	*(bool *)field = true;
	return 0;
}

PARSER(as_one_more)
{
	struct arguments *arguments = field;

	*APPEND(arguments->at, arguments->nr) = text;
	return 0;
}

PARSER(as_int)
{
	return parse_int(kind->name, text, (int)kind->min, (int)kind->max, field, err);
}

PARSER(as_percent)
{
	AUTO_FREE char *number = xstrdup(text);
	char *sign = strchr(number, '%');

	if (sign && !sign[1])
		*sign = '\0';
	return as_int(kind, number, field, err);
}

PARSER(as_time)
{
	return parse_duration(kind->name, text, field, err);
}

PARSER(as_clock)
{
	return when_check(text, err) ?: as_one_more(kind, text, field, err);
}

PARSER(as_size)
{
	return parse_size(kind->name, text, (uint64_t)kind->min, (uint64_t)kind->max, field, err);
}

/* A bare number that would be too few bytes is MiB. */
PARSER(as_memory)
{
	char *end;
	uint64_t mib = strtoull(text, &end, 10);

	if (*end || mib < (uint64_t)kind->min >> 20 || mib > (uint64_t)kind->max >> 20)
		return as_size(kind, text, field, err);
	*(uint64_t *)field = mib << 20;
	return 0;
}

PARSER(as_total)
{
	char *end;
	double total = *(double *)field = strtod(text, &end);

	if (!*end && total >= 1 && total <= __DBL_MAX__)
		return 0;
	return fail_usage(err, "%s takes a number such as 2.5e9, not '%.100s'", kind->name, text);
}

PARSER(as_operations)
{
	double count;

	if (as_total(kind, text, &count, IGNORE_ERROR) || count > RUN_MAX_OPERATIONS ||
	    count != floor(count)) {
		fail_usage(err, "--ops takes a whole number from 1 to 1e15, not '%.100s'", text);
		return remedy(err, "Give the operations that one run does, like 50000 or 2.5e6.");
	}
	*(uint64_t *)field = (uint64_t)count;
	return 0;
}

PARSER(as_ghz)
{
	char *end;
	double ghz = strtod(text, &end);

	*(double *)field = ghz * 1e9;
	if (!*end && ghz >= kind->min && ghz <= kind->max)
		return 0;
	return fail_usage(err, "%s wants a frequency such as 2.5, not '%.100s'", kind->name, text);
}

PARSER(as_cpus)
{
	if (cpuset_parse(field, text, err))
		return -1;
	if (cpuset_count(field))
		return 0;
	fail_usage(err, "bad CPU list '%.100s': it is empty", text);
	return remedy(err, "Write it like 0-15 or 0,2,8-11.");
}

/* Commas in @text become the ends of strings. */
PARSER(as_focus)
{
	struct request *request = field;

	for (char *name; (name = strsep(&text, ","));) {
		if (!*name)
			return fail_usage(err, "--focus takes the name of a node");
		if (request->nr_focus == REQUEST_MAX_FOCUS) {
			fail_usage(err, "--focus takes %d nodes at most", REQUEST_MAX_FOCUS);
			return remedy(err, "'--level 6' measures them all.");
		}
		request->focus[request->nr_focus++] = name;
	}
	return 0;
}

PARSER(as_mode)
{
	enum privilege *mode = field;

	if (*mode != PRIVILEGE_ALL && *mode != kind->min) {
		fail_usage(err, "--user and --kernel exclude each other");
		return remedy(err, "Give neither to count in both modes.");
	}
	*mode = (enum privilege)kind->min;
	return 0;
}

PARSER(as_slice)
{
	uint64_t *ns = field;

	if (as_time(kind, text, ns, err))
		return -1;
	if (*ns < TMA_MIN_SLICE_US * 1000ULL || *ns > TMA_MAX_SLICE_US * 1000ULL)
		return fail_usage(err, "--slice takes a time from 1ms to 10s, not '%.100s'", text);
	return 0;
}

PARSER(as_counters)
{
	*(int *)field = REQUEST_ALL_COUNTERS;
	if (!strcmp(text, "all") || !parse_int(kind->name, text, 1, MAX_COUNTERS, field, err))
		return 0;
	return fail_usage(err, "--counters takes 'all' or a number from 1 to %d, not '%.100s'",
			  MAX_COUNTERS, text);
}

PARSER(as_history)
{
	uint64_t *ns = field;

	*ns = 0;
	if (strcmp(text, "0") != 0 && as_time(kind, text, ns, err))
		return -1;
	if (*ns > TMA_MAX_HISTORY_S * NS_PER_S)
		return fail_usage(err, "--history takes 1h at most, not '%.100s'", text);
	return 0;
}

#define TO(parser, member) .parse = parser, .offset = offsetof(struct options, member)
#define CHOICE(member, names) .offset = offsetof(struct options, member), .choices = names
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* clang-format off */
const struct option_kind option_kinds[NR_OPTIONS] = {
	[OPT_CPUS] = { "--cpus", "LIST", "like 0-15 or 0,2,8-11 (default: all but isolated CPUs)",
		       TO(as_cpus, target.cpus), .letter = 'C' },
	[OPT_LEVEL] = { "--level", "N", "the whole tree down to level N, 1 to 6 (default: 2 or 3)",
			TO(as_int, request.level), .min = 1, .max = MODEL_MAX_LEVEL },
	[OPT_FOCUS] = { "--focus", "NODE", "this node and its children, more exactly; may be repeated. "
			"Without --level, little else is measured", TO(as_focus, request) },
	[OPT_USER] = { "--user", .help = "count in user mode only",
		       TO(as_mode, request.privilege), .min = PRIVILEGE_USER },
	[OPT_KERNEL] = { "--kernel", .help = "count in kernel mode only",
			 TO(as_mode, request.privilege), .min = PRIVILEGE_KERNEL },
	[OPT_SLICE] = { "--slice", "TIME", "how long each set of events counts at a turn (default: 24ms)",
			TO(as_slice, request.slice_ns) },
	[OPT_COUNTERS] = { "--counters", "N|all", "general counters to hold on each CPU (default: all but one)",
			   TO(as_counters, request.counters) },
	[OPT_BY] = { "--by", .help = "also count for each of these",
		     CHOICE(request.by, key_kind_names + KEYS_CGROUP), .min = KEYS_CGROUP },
	[OPT_KEYS] = { "--keys", "N", "how many of them; the rest go to 'other' (default: 4096)",
		       TO(as_int, request.keys), .min = 1, .max = TMA_MAX_KEYS },

	[OPT_PID] = { "--pid", "PID", "only this process, with its threads and descendants",
		      TO(as_int, target.pid), .letter = 'p', .min = 1, .max = INT_MAX },
	[OPT_CGROUP] = { "--cgroup", "WHICH", "only this cgroup and those below it: a path, a unit, or a "
			 "pod's or container's name or id", TO(as_cgroup, target.cgroup) },
	[OPT_FOR] = { "--for", "TIME", "stop after this long", TO(as_time, target.for_ns) },
	[OPT_LAST] = { "--last", "TIME", "only the last 10s, 5m, ...", TO(as_time, last_ns) },
	[OPT_AT] = { "--at", "CLOCK", "the minute 03:12 or the second 03:12:30; with --last, the time "
		     "up to it", TO(as_clock, at) },
	[OPT_EVERY] = { "--every", "TIME", "the CPUs' report on each 1s, 10s, ... until Ctrl-C",
			TO(as_time, every_ns) },
	[OPT_INTERVAL] = { "--interval", "TIME", TO(as_time, interval_ns) },
	[OPT_COLLECTOR] = { "--collector", .help = "by default the module for CPUs, and perf for a process",
			    CHOICE(collector, NAMES("auto", "module", "perf")) },
	[OPT_MEMORY] = { "--memory", "SIZE", "the most that samples may take (default: 64M; "
			 "with -i, 256M)",
			 TO(as_memory, memory), .min = 0x4p20, .max = 0x40p30 },
	[OPT_INPUT] = { "--input", "FILE", "read this perf.data, or '-' for a pipe, and sample nothing",
			TO(as_text, input), .letter = 'i' },

	[OPT_MODEL] = { "--model", "NAME", "the CPU that perf ran on: SPR, ICX, ZEN4, ...",
			TO(as_text, hints.model) },
	[OPT_SMT] = { "--smt", .help = "whether it had SMT on",
		      CHOICE(hints.smt, NAMES("off", "on")), .min = SMT_OFF },
	[OPT_TSC_GHZ] = { "--tsc-ghz", "N", "its base frequency, for nodes that assume a latency",
			  TO(as_ghz, hints.tsc_hz), .min = 0.1, .max = 10 },

	[OPT_FORMAT] = { "--format", CHOICE(format, NAMES("text", "json", "csv", "html", "folded", "svg")) },
	[OPT_ALL] = { "--all", .help = "hide no node, and say why some have no value" },
	[OPT_PER] = { "--per", CHOICE(per, NAMES("host", "cpu", "core", "socket", "cgroup", "process", "pod")) },
	[OPT_TOP] = { "--top", "N", TO(as_int, top), .min = 1, .max = 10000 },
	[OPT_OUTPUT] = { "--output", "FILE", TO(as_text, output), .letter = 'o' },

	/* Their help is in the command's list. */
	[OPT_BOTTLENECKS] = { "--bottlenecks", TO(as_flag, request.bottlenecks) },
	[OPT_BRANCHES] = { .name = "--branches" },
	[OPT_BUDGET] = { "--budget", "PERCENT", TO(as_percent, budget), .min = 1, .max = 100 },
	[OPT_BYTES] = { "--bytes", "N", TO(as_total, bytes) },
	[OPT_COOLDOWN] = { "--cooldown", "TIME", TO(as_time, cooldown_ns) },
	[OPT_DIFF] = { .name = "--diff" },
	[OPT_DIR] = { "--dir", "DIR", TO(as_text, dir) },
	[OPT_EVENT] = { "--event", "NAME", TO(as_text, event) },
	[OPT_FAIL_ON] = { "--fail-on", "LIMIT", TO(as_one_more, fail_on) },
	[OPT_FLAME] = { "--flame", "FILE", TO(as_text, flame) },
	[OPT_FLOPS] = { "--flops", "N", TO(as_total, flops) },
	[OPT_FOLDED] = { "--folded", "FILE", TO(as_text, folded) },
	[OPT_HISTORY] = { "--history", "TIME", TO(as_history, history_ns) },
	[OPT_KEEP_GOING] = { .name = "--keep-going" },
	[OPT_NO_WATCHPOINTS] = { "--no-watchpoints", NULL, "find writers by sampling alone, with no traps" },
	[OPT_LINES] = { "--lines", "N", TO(as_int, lines), .min = 1, .max = WHATIF_MAX_LINES },
	[OPT_LIST_MODELS] = { .name = "--list-models" },
	[OPT_MAX_SIZE] = { "--max-size", "SIZE", TO(as_size, max_size), .min = RECORDING_DIR_MIN_SIZE,
			   .max = 0x1p60 },
	[OPT_OPS] = { "--ops", "N", TO(as_operations, operations) },
	[OPT_PERF_COMMAND] = { .name = "--perf-command" },
	[OPT_PERFETTO] = { "--perfetto", "FILE", TO(as_text, perfetto) },
	[OPT_PRECISION] = { "--precision", CHOICE(precision, NAMES("double", "single")) },
	[OPT_PROGRESS] = { "--progress", "NAME", TO(as_text, progress) },
	[OPT_REPEAT] = { "--repeat", "N", TO(as_int, repeat), .letter = 'r', .min = 1, .max = 100000 },
	[OPT_REPLACE] = { "--replace", NULL, "change the running collection, and keep each option that "
			  "is not given again", TO(as_flag, replace) },
	[OPT_SORT] = { "--sort", CHOICE(sort, order_names) },
	[OPT_STATE] = { "--state", "DIR", TO(as_text, state) },
	[OPT_SVG] = { "--svg", "FILE", TO(as_text, output), .letter = 'o' },
	[OPT_THREADS] = { "--threads", "N", TO(as_int, threads), .min = 1, .max = CPUSET_MAX },
	[OPT_TRACE] = { .name = "--trace" },
	[OPT_TRIGGER] = { "--trigger", "'NODE>PERCENT for TIME'", TO(as_one_more, triggers) },
	[OPT_UNTIL] = { "--until", "PROBE", TO(as_text, until) },
};
/* clang-format on */

bool options_have_plan(const struct options *options)
{
	return memchr(&options->given[OPT_CPUS], true, OPT_KEYS - OPT_CPUS + 1);
}

struct file_hints options_hints(const struct options *options)
{
	struct file_hints hints = options->hints;

	hints.bottlenecks = options->request.bottlenecks;
	return hints;
}

uint64_t options_sample_time(const struct options *options)
{
	return options->target.for_ns ?: options->target.command ? FOREVER : SAMPLE_NS;
}

static void go_on(int number __attribute__((unused)))
{
}

int options_file_target(const struct options *options, struct target *target, struct error *err)
{
	static const enum option_id live[] = { OPT_FOR, OPT_CGROUP, OPT_COLLECTOR };
	struct stat input;

	for (size_t i = 0; i < ARRAY_SIZE(live); i++)
		if (options->given[live[i]])
			return fail_usage(err, "-i reads a file, so it does not go with %s",
					  option_kinds[live[i]].name);
	if (options->target.command)
		return fail_usage(err, "give either -i or a command, not both");
	*target = (struct target){ options->target.cpus, .pid = options->target.pid };
	/* Ctrl-C ends a perf that feeds the pipe, and the report is still wanted. */
	if (!strcmp(options->input, "-") && !fstat(STDIN_FILENO, &input) && S_ISFIFO(input.st_mode))
		sigaction(SIGINT,
			  &(struct sigaction){ .sa_handler = go_on,
					       .sa_flags = SA_RESETHAND | SA_RESTART },
			  NULL);
	return 0;
}

struct workload *options_workload(const struct options *options, struct error *err)
{
	return workload_open(&options->target,
			     options->format == FORMAT_TEXT ? 0 : WORKLOAD_DIVERT_OUTPUT, err);
}

char *options_process_name(const struct options *options, const struct workload *workload)
{
	pid_t pid = workload_target(workload)->pid;

	if (options->target.command)
		return xstrdup(names_base(options->target.command[0]));
	return pid ? process_name(pid) : NULL;
}
