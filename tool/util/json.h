/* SPDX-License-Identifier: GPL-2.0 */
/* The values that all our JSON is made of, for jansson's "o". */
#ifndef UTIL_JSON_H
#define UTIL_JSON_H

#include <jansson.h>
#include <stdio.h>

#include "util/cpuset.h"
#include "util/notes.h"

/* Other people's text, escaped; null for NULL. */
json_t *json_of_text(const char *text);
json_t *json_of_notes(const struct notes *notes);
json_t *json_of_cpus(const struct cpuset *cpus);

/* These three are null unless the number is finite. */
json_t *json_of_number(double value);
json_t *json_of_rounded(double value); /* to four decimals */
json_t *json_of_percent(double share); /* from 0 to 1 */

/* A report: "schema", and then @members, which it takes over. */
json_t *json_with_schema(json_t *members);
/* Prints that report with a newline. @flags are jansson's. */
void json_print_report(FILE *out, json_t *members, size_t flags);

#endif
