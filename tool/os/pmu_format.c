// SPDX-License-Identifier: GPL-2.0
/* Spreads each term's value over the bits that its file lists, such as "config:0-7,32-35". */
#include "os/pmu_format.h"

#include <string.h>

#include "util/alloc.h"
#include "util/cpuset.h"
#include "util/statfile.h"

#define CONFIG "config:"

static bool encode_term(const char *folder, const char *name, uint64_t value, uint64_t *config)
{
	AUTO_FREE char *format = statfile_read("%s/format/%s", folder, name);
	struct cpuset bits; /* written as a list of CPUs is */

	if (!format || strncmp(format, CONFIG, strlen(CONFIG)) != 0 ||
	    cpuset_parse(&bits, format + strlen(CONFIG), IGNORE_ERROR) ||
	    cpuset_next(&bits, 64) >= 0)
		return false;
	cpuset_for_each(bit, &bits) {
		*config |= (value & 1) << bit;
		value >>= 1;
	}
	return !value;
}

bool pmu_format_encode(const char *folder, const char *terms, uint64_t *config)
{
	AUTO_FREE char *copy = xstrdup(terms);
	bool any = false;
	char *rest;

	*config = 0;
	for (char *term = strtok_r(copy, ",\n", &rest); term; term = strtok_r(NULL, ",\n", &rest)) {
		char *number = strchr(term, '='), *end = NULL;
		uint64_t value = 1;

		if (number) {
			*number++ = '\0';
			value = strtoull(number, &end, 0);
		}
		if ((number && (end == number || *end)) ||
		    !encode_term(folder, term, value, config))
			return false;
		any = true;
	}
	return any;
}
