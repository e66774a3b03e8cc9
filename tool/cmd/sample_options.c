// SPDX-License-Identifier: GPL-2.0
/* Parses the options of "lines" and "profile". */
#include "cmd/sample_options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/parse.h"

#define DEFAULT_NS (5 * NS_PER_S)
#define MAX_TOP 10000
#define MIN_MEMORY (4ULL << 20)
#define MAX_MEMORY (64ULL << 30)

/* A bare number is MiB. */
static int parse_memory(const char *text, size_t *memory, struct error *err)
{
	static const char units[] = "KMG";
	char *end;
	unsigned long long number = strtoull(text, &end, 10);
	const char *unit = strchr(units, *end ? toupper((unsigned char)*end++) : 'M');
	int shift = unit ? 10 * (int)(unit - units + 1) : 0;

	if (!isdigit((unsigned char)text[0]) || !unit ||
	    (*end && strcmp(end, "B") != 0 && strcmp(end, "iB") != 0) ||
	    number > MAX_MEMORY >> shift || number << shift < MIN_MEMORY)
		return fail_usage(err, "--memory takes a size from 4M to 64G, not '%.100s'", text);
	*memory = number << shift;
	return 0;
}

int sample_option(struct sample_options *options, int option, const char *value, struct error *err)
{
	switch (option) {
	case SAMPLE_OPTION_MEMORY:
		return parse_memory(value, &options->memory, err);
	case SAMPLE_OPTION_TOP:
		return parse_int("--top", value, 1, MAX_TOP, &options->top, err);
	case SAMPLE_OPTION_ALL:
		options->all = true;
		return 0;
	default:
		return target_option(&options->target, option, value, err);
	}
}

uint64_t sample_duration(const struct sample_options *options)
{
	return options->target.for_ns ?: options->target.command ? FOREVER : DEFAULT_NS;
}
