// SPDX-License-Identifier: GPL-2.0
/* Collects findings, and prints them as text or JSON. */
#include "checkup/findings.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/request_options.h"
#include "render/screen.h"
#include "util/alloc.h"

#define TEXT_COLUMN 22

static const char *const grade_names[] = { "ok", "note", "skipped", "warning", "failed" };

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

static void print_text(const struct findings *findings)
{
	for (size_t i = 0; i < findings->nr; i++) {
		const struct finding *finding = &findings->at[i];
		const char *grade =
			finding->grade == GRADE_FAILED ? "FAILED" : grade_names[finding->grade];

		print_wrapped(finding->text, printf("%-9s%s", grade, finding->topic));
		print_wrapped(finding->remedy, 0);
	}
}

static void print_json(const struct findings *findings)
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

int findings_command(int argc, char **argv, int (*examine)(struct findings *, struct error *),
		     struct error *err)
{
	struct findings findings = { 0 };
	bool json;
	int result = parse_format_only(argc, argv, &json, err) ? -1 : examine(&findings, err);

	if (!result) {
		(json ? print_json : print_text)(&findings);
		result = findings_count(&findings, GRADE_FAILED) ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	free(findings.at);
	return result;
}
