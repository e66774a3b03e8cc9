// SPDX-License-Identifier: GPL-2.0
/* The page of "tmactl why". */

#include <inttypes.h>
#include <math.h>

#include "analysis/why/why.h"
#include "render/html/page.h"
#include "render/text/sections.h"

#define MAX_ACCESSES 24
#define LINES_OPEN 3

static void put_code(FILE *out, const struct line_access *access)
{
	const struct code *code = &access->code;

	fputs("<span><code>", out);
	page_text(out, code->function ? code->function : code->object);
	fputs("</code> <span class=\"small\">", out);
	if (code->source.file) {
		page_text(out, code->source.file);
		fprintf(out, ":%d, ", code->source.line);
	}
	fputs("in ", out);
	page_text(out, access->process);
	for (int i = 0; access->nr_paths && i < access->paths->depth; i++) {
		fputs(i ? " &larr; " : "<br>from ", out);
		page_text(out, access->paths->callers[i]);
	}
	fputs("</span></span> ", out);
}

static void put_access(FILE *out, const struct line_access *access)
{
	fprintf(out, "<div class=\"line\"><span class=\"figure\">%d", access->offset);
	if (access->size > 1)
		fprintf(out, "&ndash;%d", access->offset + access->size - 1);
	fprintf(out, "</span> <span>%s</span> <code>",
		line_access_writes(access) ? "<b>writes</b>" : "reads");
	page_text(out, access->field);
	fputs("</code> ", out);
	put_code(out, access);
	fprintf(out, "<span class=\"figure\">%" PRIu64 "</span></div>\n", access->samples);
}

/* The fewest samples that an access needs for the line's list to stay short. */
static uint64_t least_listed(const struct line *line)
{
	for (uint64_t least = 1;; least *= 2) {
		size_t nr = 0;

		for (size_t i = 0; i < line->nr_accesses; i++)
			nr += line->accesses[i].samples >= least;
		if (nr <= MAX_ACCESSES)
			return least;
	}
}

static void put_line(FILE *out, const struct line *line, bool open)
{
	uint64_t least = least_listed(line);

	fprintf(out, "<details class=\"cache-line\"%s><summary><code><b>", open ? " open" : "");
	page_text(out, line->title);
	fprintf(out, "</b></code> <span class=\"tag\">%s sharing</span> ",
		sharing_name(line->sharing));
	fputs("<span class=\"small\">", out);
	if (!isnan(line->lost.share))
		fprintf(out, "%.1f%% of the time, ", 100 * line->lost.share);
	fprintf(out, "%.0f%% of the moves between cores", 100 * line->share);
	if (line->remote_share > 0)
		fprintf(out, ", %.0f%% of them across sockets", 100 * line->remote_share);
	fputs("</span></summary>\n<p>", out);
	page_text(out, line->reason);
	if (line->nameless)
		fprintf(out, " %s", line->nameless);
	fputs("</p>\n<div class=\"wide\"><div class=\"accesses\"><div class=\"line head\">"
	      "<span class=\"figure\">bytes</span><span></span><span>field</span><span>code</span>"
	      "<span class=\"figure\">samples</span></div>\n",
	      out);
	for (size_t i = 0; i < line->nr_accesses; i++)
		if (line->accesses[i].samples >= least)
			put_access(out, &line->accesses[i]);
	fputs("</div></div>\n", out);
	if (least > 1)
		fprintf(out,
			"<p class=\"small\">Accesses with under %" PRIu64
			" samples are left out.</p>\n",
			least);
	fputs("</details>\n", out);
}

void render_why_html(FILE *out, const struct why *why)
{
	struct screen screen = { 0 };

	page_open(out, "tmactl why");
	section_why_summary(&screen, why);
	page_screen(out, &screen);
	if (why->waits.nr)
		page_heading(out, "Waits", "the costliest first");
	for (size_t i = 0; i < why->waits.nr; i++) {
		section_wait(&screen, &why->waits.at[i]);
		page_screen(out, &screen);
	}
	if (why->lines.nr)
		page_heading(out, "Contended cache lines", "the costliest first");
	for (size_t i = 0; i < why->lines.nr; i++)
		put_line(out, &why->lines.at[i], i < LINES_OPEN);
	for (int i = 0; i < why->topdown.nr_parts; i++) {
		const struct breakdown *breakdown = &why->topdown.breakdowns[i];

		if (why->topdown.nr_parts > 1)
			page_heading(out, breakdown->whole->scope.name, NULL);
		page_pictures(out, breakdown, &why->trend, false);
	}
	page_close(out);
}
