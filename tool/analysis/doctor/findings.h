/* SPDX-License-Identifier: GPL-2.0 */
/* What doctor and selftest come up with: a list of graded findings. */
#ifndef ANALYSIS_DOCTOR_FINDINGS_H
#define ANALYSIS_DOCTOR_FINDINGS_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

enum grade {
	GRADE_OK,
	GRADE_NOTE,
	GRADE_SKIPPED,
	GRADE_WARNING,
	GRADE_FAILED,
};

struct finding {
	const char *topic; /* one word; it names the finding in JSON, so it never changes */
	enum grade grade;
	char text[512];
	char remedy[512];
};

struct findings {
	size_t nr;
	struct finding *at; /* the caller frees it */
};

void found(struct findings *findings, const char *topic, enum grade grade, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
/* Gives the last finding its remedy. */
void advise(struct findings *findings, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void found_error(struct findings *findings, const char *topic, enum grade grade,
		 const struct error *err);

int findings_count(const struct findings *findings, enum grade grade);

#endif
