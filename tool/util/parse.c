// SPDX-License-Identifier: GPL-2.0
/* Parses the values of command-line options. */
#include "util/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

int parse_int(const char *option, const char *text, int min, int max, int *value, struct error *err)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (end == text || *end || number < min || number > max)
		return fail_usage(err, "%s takes a whole number from %d to %d, not '%.100s'",
				  option, min, max, text);
	*value = (int)number;
	return 0;
}

static double unit_ns(const char *name)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {
		{ "us", 1e3 }, { "ms", 1e6 },	{ "s", 1e9 },	 { "", 1e9 },
		{ "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(name, units[i].name))
			return units[i].ns;
	return 0;
}

int parse_duration(const char *option, const char *text, uint64_t *ns, struct error *err)
{
	char *unit;
	double value = strtod(text, &unit);

	value *= unit_ns(unit);
	if (unit != text + strspn(text, "0123456789.") || !(value >= 1 && value < 1e18)) {
		fail_usage(err, "%s takes a time, not '%.100s'", option, text);
		return remedy(err, "Give a number above 0 and a unit: 24ms, 1.5s, 5m, 2h or 1d.");
	}
	*ns = (uint64_t)(value + 0.5);
	return 0;
}

static const char size_units[] = "KMGTPE";

/* For a message. @size is a whole number of some unit. */
static const char *size_text(uint64_t size, char text[24])
{
	int unit = __builtin_ctzll(size) / 10;

	snprintf(text, 24, "%" PRIu64 "%c", size >> 10 * unit, unit ? size_units[unit - 1] : 'B');
	return text;
}

int parse_size(const char *option, const char *text, uint64_t min, uint64_t max, uint64_t *size,
	       struct error *err)
{
	char *end, least[24], most[24];
	double value = strtod(text, &end);
	const char *unit = *end ? strchr(size_units, toupper((unsigned char)*end)) : NULL;
	bool plain = end == text + strspn(text, "0123456789.");

	if (unit) {
		value *= (double)(1ULL << 10 * (unit - size_units + 1));
		end += 1 + (end[1] == 'i');
	}
	if (!plain || end[*end == 'B'] || !(value >= (double)min && value <= (double)max)) {
		fail_usage(err, "%s takes a size from %s to %s, not '%.100s'", option,
			   size_text(min, least), size_text(max, most), text);
		return remedy(err, "Give a number and K, M, G or T, such as 500M.");
	}
	*size = (uint64_t)value;
	return 0;
}

int parse_choice(const char *option, const char *text, const char *const *choices,
		 struct error *err)
{
	char list[256] = "";

	for (int i = 0; choices[i]; i++) {
		size_t used = strlen(list);
		const char *joint = choices[i + 1] ? ", " : " or ";

		if (!strcmp(text, choices[i]))
			return i;
		snprintf(list + used, sizeof(list) - used, "%s%s", i ? joint : "", choices[i]);
	}
	return fail_usage(err, "%s takes %s, not '%.100s'", option, list, text);
}
