// SPDX-License-Identifier: GPL-2.0
/* Strips what each tool puts around a node's name. */
#include "source/perfstat/figure_name.h"

#include <ctype.h>
#include <string.h>

#include "util/alloc.h"

#define NAME_SIZE 128

static void cut_affixes(char *plain)
{
	static const char *const prefixes[] = { "metric_", "tmam_", "tma_", "pipeline_utilization_",
						"percent_of_slots_" };
	size_t length;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		length = strlen(prefixes[i]);
		if (!strncmp(plain, prefixes[i], length))
			memmove(plain, plain + length, strlen(plain + length) + 1);
	}
	length = strlen(plain);
	if (length > strlen("_smt") && !strcmp(plain + length - strlen("_smt"), "_smt"))
		plain[length - strlen("_smt")] = '\0';
}

void figure_name_plain(const char *text, char *plain, size_t size)
{
	const char *end = text + strcspn(text, "(:");
	size_t used = 0;

	/* toplev puts a node's ancestors before it, PerfSpect dots, and perf a unit. */
	for (const char *at = text; at + 1 < end; at++)
		if (*at == '.' || (at[0] == ' ' && at[1] == ' ' && isalpha((unsigned char)at[2])))
			text = at + 1;
	for (; text < end && used + 1 < size; text++) {
		if (isalnum((unsigned char)*text))
			plain[used++] = (char)tolower((unsigned char)*text);
		else if (used && plain[used - 1] != '_')
			plain[used++] = '_';
	}
	plain[used - (used && plain[used - 1] == '_')] = '\0';
	cut_affixes(plain);
}

/* Returns what follows the name of level 1 or 2 with which @text begins, or NULL. */
static const char *after_upper(const char *text, char plain[NAME_SIZE])
{
	static const char *const names[] = {
		"frontend_bound",   "bad_speculation",	"backend_bound",   "retiring",
		"smt_contention",   "fetch_latency",	"fetch_bandwidth", "branch_mispredicts",
		"machine_clears",   "memory_bound",	"core_bound",	   "branch_mispredict",
		"light_operations", "heavy_operations",
	};

	figure_name_plain(text, plain, NAME_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strncmp(plain, names[i], strlen(names[i])))
			return plain + strlen(names[i]);
	return NULL;
}

bool figure_name_is_upper(const char *text)
{
	char plain[NAME_SIZE];
	const char *rest = after_upper(text, plain);

	return rest && !*rest;
}

bool figure_name_is_topdown(const char *text)
{
	char plain[NAME_SIZE];
	const char *rest = after_upper(text, plain);

	return (rest && (!*rest || *rest == '_')) || strcasestr(text, "tma_") ||
	       strstr(text, "TMAM_");
}
