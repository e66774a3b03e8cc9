// SPDX-License-Identifier: GPL-2.0
/* Parses the options that make up a request. */
#include "cmd/request_options.h"

#include <string.h>

#include "cmd/command.h"
#include "uapi/tma.h"
#include "util/parse.h"

#define MAX_COUNTERS 32

static int add_focus(struct request *request, char *names, struct error *err)
{
	for (char *name; (name = strsep(&names, ","));) {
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

static int set_slice(struct request *request, const char *text, struct error *err)
{
	if (parse_duration("--slice", text, &request->slice_ns, err))
		return -1;
	if (request->slice_ns < TMA_MIN_SLICE_US * 1000ULL ||
	    request->slice_ns > TMA_MAX_SLICE_US * 1000ULL)
		return fail_usage(err, "--slice takes a time from 1ms to 10s, not '%.100s'", text);
	return 0;
}

static int set_counters(struct request *request, const char *text, struct error *err)
{
	request->counters = REQUEST_ALL_COUNTERS;
	if (!strcmp(text, "all") ||
	    !parse_int("--counters", text, 1, MAX_COUNTERS, &request->counters, err))
		return 0;
	return fail_usage(err, "--counters takes 'all' or a number from 1 to %d, not '%.100s'",
			  MAX_COUNTERS, text);
}

static int set_privilege(struct request *request, enum privilege privilege, struct error *err)
{
	if (request->privilege != PRIVILEGE_ALL && request->privilege != privilege) {
		fail_usage(err, "--user and --kernel exclude each other");
		return remedy(err, "Give neither to count in both modes.");
	}
	request->privilege = privilege;
	return 0;
}

static int set_by(struct request *request, const char *text, struct error *err)
{
	int choice = parse_choice("--by", text, key_kind_names + KEYS_CGROUP, err);

	request->by = KEYS_CGROUP + choice;
	return choice < 0 ? -1 : 0;
}

int request_option(struct request *request, int option, char *value, struct error *err)
{
	switch (option) {
	case OPTION_LEVEL:
		return parse_int("--level", value, 1, MODEL_MAX_LEVEL, &request->level, err);
	case OPTION_FOCUS:
		return add_focus(request, value, err);
	case OPTION_SLICE:
		return set_slice(request, value, err);
	case OPTION_COUNTERS:
		return set_counters(request, value, err);
	case OPTION_BY:
		return set_by(request, value, err);
	case OPTION_KEYS:
		return parse_int("--keys", value, 1, TMA_MAX_KEYS, &request->keys, err);
	case OPTION_USER:
		return set_privilege(request, PRIVILEGE_USER, err);
	case OPTION_KERNEL:
		return set_privilege(request, PRIVILEGE_KERNEL, err);
	default:
		return -1;
	}
}

int parse_cpus(const char *text, struct cpuset *cpus, struct error *err)
{
	if (cpuset_parse(cpus, text, err))
		return -1;
	if (cpuset_count(cpus))
		return 0;
	fail_usage(err, "bad CPU list '%.100s': it is empty", text);
	return remedy(err, "Write it like 0-15 or 0,2,8-11.");
}

int parse_format_only(int argc, char **argv, bool *json, struct error *err)
{
	static const struct option longs[] = { { "format", required_argument, NULL, 'f' }, { 0 } };
	static const char *const formats[] = { "text", "json", NULL };
	int option, format = 0;

	while ((option = next_option(argc, argv, "", longs, err)) != OPTIONS_END) {
		format = option == 'f' ? parse_choice("--format", optarg, formats, err) : -1;
		if (format < 0)
			return -1;
	}
	*json = format == 1;
	return limit_operands(argc, argv, 0, err);
}

int collector_parse(const char *text, enum collector *collector, struct error *err)
{
	static const char *const names[] = { "auto", "module", "perf", NULL };
	int choice = parse_choice("--collector", text, names, err);

	if (choice >= 0)
		*collector = choice;
	return choice < 0 ? -1 : 0;
}
