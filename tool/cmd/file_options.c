// SPDX-License-Identifier: GPL-2.0
/* Parses --model, --smt and --tsc-ghz. */
#include "cmd/file_options.h"

#include <stdlib.h>

#include "util/parse.h"

#define MIN_GHZ 0.1
#define MAX_GHZ 10

int file_option(struct file_hints *options, int option, const char *value, struct error *err)
{
	static const char *const switches[] = { "off", "on", NULL };
	double ghz;
	char *end;
	int on;

	switch (option) {
	case FILE_OPTION_MODEL:
		options->model = value;
		return 0;
	case FILE_OPTION_SMT:
		on = parse_choice("--smt", value, switches, err);
		options->smt = on > 0 ? SMT_ON : SMT_OFF;
		return on < 0 ? -1 : 0;
	case FILE_OPTION_TSC:
		ghz = strtod(value, &end);
		if (*end || !(ghz >= MIN_GHZ && ghz <= MAX_GHZ))
			return fail_usage(err,
					  "--tsc-ghz wants a frequency such as 2.5, not '%.100s'",
					  value);
		options->tsc_hz = ghz * 1e9;
		return 0;
	default:
		return -1;
	}
}
