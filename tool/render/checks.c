// SPDX-License-Identifier: GPL-2.0
/* A line or an object for each check. */
#include "render/checks.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "render/screen.h"

#define TEXT_COLUMN 22

static const char *const grade_names[] = { "ok", "note", "skipped", "warning", "failed" };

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

void render_checks_json(const struct findings *findings)
{
	json_t *checks = json_object(), *root;

	for (size_t i = 0; i < findings->nr; i++) {
		const struct finding *finding = &findings->at[i];

		json_object_set_new(
			checks, finding->topic,
			json_pack("{s:s, s:o?, s:o?}", "grade", grade_names[finding->grade], "text",
				  json_string(finding->text), "remedy",
				  finding->remedy[0] ? json_string(finding->remedy) : NULL));
	}
	root = json_pack("{s:i, s:o}", "schema", 1, "checks", checks);
	json_dumpf(root, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(root);
}
