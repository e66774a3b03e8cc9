// SPDX-License-Identifier: GPL-2.0
/* A line for each finding of doctor or selftest. */

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "analysis/doctor/findings.h"
#include "render/text/sections.h"

#define TEXT_COLUMN 22

/* The cursor is at @column, which is short of the text's. */
static void print_wrapped(const char *text, int column)
{
	while (*text) {
		int length = (int)strlen(text), room = SCREEN_WIDTH - TEXT_COLUMN;
		const char *space = length > room ? memrchr(text, ' ', room + 1) : NULL;

		if (space)
			length = (int)(space - text);
		printf("%*s%.*s\n", TEXT_COLUMN - column, "", length, text);
		text += length + strspn(text + length, " ");
		column = 0;
	}
}

void render_checks_text(const struct findings *findings)
{
	for (size_t i = 0; i < findings->nr; i++) {
		const struct finding *finding = &findings->at[i];
		const char *grade =
			finding->grade == GRADE_FAILED ? "FAILED" : grade_names[finding->grade];

		print_wrapped(finding->text, printf("%-9s%s", grade, finding->topic));
		print_wrapped(finding->remedy, 0);
	}
}
