/* SPDX-License-Identifier: GPL-2.0 */
/* Every option of every command. One that several commands take means the same in each. */
#ifndef CMD_OPTIONS_H
#define CMD_OPTIONS_H

#include "source/source.h"

enum option_id {
	OPT_END,
	OPT_HEADING, /* no option, but a line of the help */
	/* What to count, from OPT_CPUS to OPT_KEYS: */
	OPT_CPUS,
	OPT_LEVEL,
	OPT_FOCUS,
	OPT_USER,
	OPT_KERNEL,
	OPT_SLICE,
	OPT_COUNTERS,
	OPT_BY,
	OPT_KEYS,
	/* Whom, when and how: */
	OPT_PID,
	OPT_CGROUP,
	OPT_FOR,
	OPT_LAST,
	OPT_AT,
	OPT_EVERY,
	OPT_INTERVAL,
	OPT_COLLECTOR,
	OPT_MEMORY,
	OPT_INPUT,
	/* The host of a file: */
	OPT_MODEL,
	OPT_SMT,
	OPT_TSC_GHZ,
	/* What to show: */
	OPT_FORMAT,
	OPT_ALL,
	OPT_PER,
	OPT_TOP,
	OPT_OUTPUT,
	/* Each of one command: */
	OPT_BOTTLENECKS,
	OPT_BRANCHES,
	OPT_BUDGET,
	OPT_BYTES,
	OPT_COOLDOWN,
	OPT_DIFF,
	OPT_DIR,
	OPT_EVENT,
	OPT_FAIL_ON,
	OPT_FLAME,
	OPT_FLOPS,
	OPT_FOLDED,
	OPT_HISTORY,
	OPT_KEEP_GOING,
	OPT_NO_WATCHPOINTS,
	OPT_LINES,
	OPT_LIST_MODELS,
	OPT_MAX_SIZE,
	OPT_OPS,
	OPT_PERF_COMMAND,
	OPT_PERFETTO,
	OPT_PRECISION,
	OPT_PROGRESS,
	OPT_REPEAT,
	OPT_REPLACE,
	OPT_SORT,
	OPT_STATE,
	OPT_SVG,
	OPT_THREADS,
	OPT_TRACE,
	OPT_TRIGGER,
	OPT_UNTIL,
	NR_OPTIONS
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML,
	FORMAT_FOLDED,
	FORMAT_SVG,
};

/* The values of an option that may be repeated. */
struct arguments {
	char **at;
	size_t nr;
};

/* A command line. What was not given is zero; strings point into argv. */
struct options {
	bool given[NR_OPTIONS];
	char **operands;
	int nr_operands;

	struct target_options target;
	struct request request;
	struct file_hints hints;
	enum collector collector;
	enum format format;
	enum scope_kind per;
	struct arguments at, fail_on, triggers;
	const char *input, *event, *output, *dir, *state, *flame, *folded, *progress;
	const char *until, *perfetto;
	uint64_t last_ns, every_ns, interval_ns, cooldown_ns, history_ns;
	uint64_t memory, max_size, operations;
	int top, repeat, sort, threads, precision, lines, budget;
	double flops, bytes;
	bool replace;
};

/* An option, as both the parser and the help know it. */
struct option_kind {
	const char *name;  /* with its dashes */
	const char *value; /* "TIME"; NULL for a flag, and for a choice */
	const char *help;
	int (*parse)(const struct option_kind *kind, char *text, void *field, struct error *err);
	size_t offset; /* of that field, in struct options */
	char letter;
	double min, max;
	const char *const *choices; /* by value from @min on, up to NULL */
};

extern const struct option_kind option_kinds[NR_OPTIONS];

/* An entry of a command's list, which ends in zeroes. */
struct option_use {
	enum option_id id;
	const char *help;     /* NULL for the usual one */
	unsigned int choices; /* a bit for each value that this command takes; 0 for all */
};

/* clang-format off */
#define USE(option, ...) { .id = OPT_##option, ##__VA_ARGS__ } /* then its own help, if any */
#define FORMATS(more) USE(FORMAT, .choices = 1 << FORMAT_TEXT | 1 << FORMAT_JSON | (more))
#define COUNTING_OPTIONS USE(LEVEL), USE(FOCUS), USE(USER), USE(KERNEL), USE(SLICE), USE(COUNTERS)
#define COUNT_BOTTLENECKS \
	USE(BOTTLENECKS, "also count Intel's bottlenecks view: the slots by what would save them")
#define FILE_OPTIONS USE(MODEL), USE(SMT), USE(TSC_GHZ)
#define SAMPLE_OPTIONS \
	USE(FOR, "sample this long (default: 5s, or until COMMAND ends)"), \
	USE(CPUS), USE(PID), USE(CGROUP), USE(MEMORY), \
	USE(COLLECTOR, "perf takes the samples; 'module' also loads that")
/* clang-format on */
#define PER_ANY_PART (~(1U << SCOPE_ALL))

/* Whether the user chose CPUs or what to count on them. */
bool options_have_plan(const struct options *options);

/* How to read what was counted before. */
struct file_hints options_hints(const struct options *options);

/* For how long lines and profile sample. */
uint64_t options_sample_time(const struct options *options);

/* With -i: fails for options that need a running system, and else says which samples are wanted. */
int options_file_target(const struct options *options, struct target *target, struct error *err);

/* Unless the format is text, a command's output goes to standard error. */
struct workload *options_workload(const struct options *options, struct error *err);
/* What to call its process in a report; NULL if it has none. The caller frees it. */
char *options_process_name(const struct options *options, const struct workload *workload);

#endif
