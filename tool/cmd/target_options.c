// SPDX-License-Identifier: GPL-2.0
/* Parses the options that say what to measure. */
#include "cmd/target_options.h"

#include <limits.h>
#include <string.h>

#include "util/parse.h"

int target_split(struct target_options *options, int argc, char **argv, struct error *err)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		if (i + 1 == argc)
			return fail_usage(err, "a command must follow '--'");
		options->command = argv + i + 1;
		return i;
	}
	return argc;
}

int target_option(struct target_options *options, int option, const char *value, struct error *err)
{
	switch (option) {
	case TARGET_OPTION_FOR:
		return parse_duration("--for", value, &options->for_ns, err);
	case TARGET_OPTION_CPUS:
		if (cpuset_parse(&options->cpus, value, err))
			return -1;
		if (!cpuset_count(&options->cpus))
			return fail_usage(err, "--cpus needs at least one CPU, as in 0-3,8");
		return 0;
	case 'p':
		return parse_int("-p", value, 1, INT_MAX, &options->pid, err);
	default:
		return -1;
	}
}

int target_check(const struct target_options *options, struct error *err)
{
	bool cpus = cpuset_count(&options->cpus);

	if (options->pid && options->command)
		return fail_usage(err, "give either -p or a command, not both");
	if (!cpus || (!options->pid && !options->command))
		return 0;
	fail_usage(err, "--cpus does not go with %s", options->pid ? "-p" : "a command");
	return remedy(err, "A process is followed to every CPU. To confine it, use taskset.");
}
