// SPDX-License-Identifier: GPL-2.0
/* Builds and prints JSON with jansson. */
#include "util/json.h"

#include <math.h>

#include "util/alloc.h"
#include "util/escape.h"

#define SCHEMA 1

json_t *json_of_text(const char *text)
{
	AUTO_FREE char *escaped = text ? escape_utf8(text) : NULL;

	return escaped ? json_string(escaped) : json_null();
}

json_t *json_of_notes(const struct notes *notes)
{
	json_t *list = json_array();

	for (size_t i = 0; i < notes->nr; i++)
		json_array_append_new(list, json_of_text(notes->at[i]));
	return list;
}

json_t *json_of_cpus(const struct cpuset *cpus)
{
	AUTO_FREE char *list = cpuset_format(cpus);

	return json_string(list);
}

json_t *json_of_number(double value)
{
	/* Adding zero takes the sign off a negative zero. */
	return isfinite(value) ? json_real(value + 0.0) : json_null();
}

json_t *json_of_rounded(double value)
{
	return json_of_number(round(value * 1e4) / 1e4);
}

json_t *json_of_percent(double share)
{
	return json_of_number(round(share * 1e4) / 100);
}

json_t *json_with_schema(json_t *members)
{
	json_t *report = json_pack("{s:i}", "schema", SCHEMA);

	json_object_update_new(report, members);
	return report;
}

void json_print_report(FILE *out, json_t *members, size_t flags)
{
	json_auto_t *report = json_with_schema(members);

	json_dumpf(report, out, flags);
	fputc('\n', out);
}
