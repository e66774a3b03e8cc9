// SPDX-License-Identifier: GPL-2.0
/* A page's frame, its text and its bars. */
#include "render/html/page.h"

#include <math.h>
#include <string.h>

#include "util/escape.h"

/* The least share, in percent, that has room for its name; and for its figure. */
#define ROOM_FOR_NAME 18
#define ROOM_FOR_FIGURE 4

extern const char page_style[] __attribute__((visibility("hidden")));
/* clang-format off */
__asm__(".pushsection .rodata\n"
	".globl page_style\n"
	".hidden page_style\n"
	"page_style:\n"
	".incbin \"tool/render/html/style.css\"\n"
	".byte 0\n"
	".popsection");
/* clang-format on */

void page_text(FILE *out, const char *text)
{
	escape_xml(out, text ?: "", true);
}

/* The policy is a second fence: were a name ever to get past page_text(), it could do nothing. */
void page_open(FILE *out, const char *title)
{
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" "
		"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>%s</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>%s</h1>\n",
		title, page_style, title);
}

void page_close(FILE *out)
{
	fputs("<footer>Made by tmactl " VERSION ".</footer>\n</body>\n</html>\n", out);
}

void page_heading(FILE *out, const char *text, const char *detail)
{
	fputs("<h2>", out);
	page_text(out, text);
	fputs(" <small>", out);
	page_text(out, detail);
	fputs("</small></h2>\n", out);
}

static void put_paragraph(const struct screen_paragraph *paragraph, void *context)
{
	static const char *const inks[] = { [INK_PLAIN] = "",
					    [INK_FAINT] = "faint",
					    [INK_STRONG] = "strong",
					    [INK_WARNING] = "warning",
					    [INK_ALARM] = "alarm" };
	FILE *out = context;

	/* Text draws a recording's gaps in characters; here the timeline shows them. */
	if (!paragraph->text[strspn(paragraph->text, "[#.:] ")])
		return;
	fprintf(out, "<p class=\"%s%s\">", inks[paragraph->ink],
		paragraph->label ? " labelled" : "");
	if (paragraph->label)
		fprintf(out, "<b>%s</b> ", paragraph->label);
	fputs("<span>", out);
	page_text(out, paragraph->text);
	fputs("</span></p>\n", out);
}

void page_screen(FILE *out, struct screen *screen)
{
	screen_drain(screen, put_paragraph, out);
}

void page_legend(FILE *out, unsigned int branches)
{
	fputs("<p class=\"legend\">", out);
	for (int branch = 0; branch < NR_BRANCHES; branch++)
		if (branches & 1U << branch)
			fprintf(out, "<span><i class=\"b%d\"></i>%s</span> ", branch,
				branch_name(branch));
	fputs("</p>\n", out);
}

void page_stack(FILE *out, const double shares[NR_SHARES], bool large)
{
	double ends[NR_SHARES], start = 0;

	shares_stack(shares, ends);
	fprintf(out, "<span class=\"stack%s\">", large ? " large" : "");
	for (int i = 0; i < NR_SHARES; start = ends[i++]) {
		double width = 100 * (ends[i] - start);

		if (width < 0.05)
			continue;
		fprintf(out, "<i class=\"b%d\" style=\"width:%.2f%%\" title=\"%s %.1f%%\">", i,
			width, branch_name(i), shares[i]);
		if (large && width >= ROOM_FOR_FIGURE)
			fprintf(out, "%s %.0f%%", width >= ROOM_FOR_NAME ? branch_name(i) : "",
				shares[i]);
		fputs("</i>", out);
	}
	fputs("</span>", out);
}

void page_bar(FILE *out, const struct model *model, int node, double percent)
{
	enum model_unit unit = model->nodes[node].unit;
	const char *pattern = model_unit_is_estimate(unit) ? "estimate" : "overlaps";

	fprintf(out, "<span class=\"track\"><i class=\"b%d %s\" style=\"width:%.1f%%\"></i></span>",
		branch_of(model, node), unit == MODEL_UNIT_SLOTS ? "" : pattern,
		fmin(fmax(percent, 0), 100));
}
