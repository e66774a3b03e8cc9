// SPDX-License-Identifier: GPL-2.0
/* The option handling that all subcommands share. */
#include "cmd/command.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int point_to_help(char **argv, struct error *err)
{
	return remedy(err, "See 'tmactl %s --help'.", argv[0]);
}

int next_option(int argc, char **argv, const char *shorts, const struct option *longs,
		struct error *err)
{
	bool in_order = shorts[0] == '+';
	const char *word;
	char spec[64];
	int option;

	snprintf(spec, sizeof(spec), "%s:%s", in_order ? "+" : "", shorts + in_order);
	option = getopt_long(argc, argv, spec, longs, NULL);
	if (option != '?' && option != ':')
		return option;
	word = argv[optind - 1];
	if (option == ':')
		fail_usage(err, "%.100s needs a value", word);
	else if (optopt && strncmp(word, "--", 2) != 0)
		fail_usage(err, "%s has no option -%c", argv[0], optopt);
	else
		fail_usage(err, "%s has no option %.100s", argv[0], word);
	point_to_help(argv, err);
	return OPTIONS_BAD;
}

int limit_operands(int argc, char **argv, int allowed, struct error *err)
{
	if (argc - optind <= allowed)
		return 0;
	fail_usage(err, "%s does not expect '%.100s'", argv[0], argv[optind + allowed]);
	return point_to_help(argv, err);
}

int no_arguments(int argc, char **argv, struct error *err)
{
	static const struct option none[] = { { 0 } };

	if (next_option(argc, argv, "", none, err) == OPTIONS_BAD)
		return -1;
	return limit_operands(argc, argv, 0, err);
}
