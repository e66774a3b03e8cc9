// SPDX-License-Identifier: GPL-2.0
/* Collects findings. */
#include "analysis/doctor/findings.h"

#include <stdarg.h>
#include <string.h>

#include "util/alloc.h"

void found(struct findings *findings, const char *topic, enum grade grade, const char *format, ...)
{
	struct finding *finding = APPEND(findings->at, findings->nr);
	va_list args;

	finding->topic = topic;
	finding->grade = grade;
	va_start(args, format);
	vsnprintf(finding->text, sizeof(finding->text), format, args);
	va_end(args);
}

void advise(struct findings *findings, const char *format, ...)
{
	struct finding *finding = &findings->at[findings->nr - 1];
	va_list args;

	va_start(args, format);
	vsnprintf(finding->remedy, sizeof(finding->remedy), format, args);
	va_end(args);
	for (char *at = finding->remedy; (at = strchr(at, '\n'));)
		*at = ' ';
}

void found_error(struct findings *findings, const char *topic, enum grade grade,
		 const struct error *err)
{
	found(findings, topic, grade, "%s", err->message);
	advise(findings, "%s", err->remedy);
}

int findings_count(const struct findings *findings, enum grade grade)
{
	int count = 0;

	for (size_t i = 0; i < findings->nr; i++)
		count += findings->at[i].grade == grade;
	return count;
}
