// SPDX-License-Identifier: GPL-2.0
/*
 * The picture is complete without its script, which adds zoom and search. Each frame is a nested
 * <svg>, which clips its label; names reach the script only as the text of elements.
 */

#include <math.h>

#include "analysis/profile/stacks.h"
#include "render/text/sections.h"
#include "util/alloc.h"
#include "util/escape.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define HEAD 58
#define CAPTION 26
#define NARROWEST 0.0002 /* of the whole */
#define MAX_DEPTH 400
#define FULL_COLOUR 0.05 /* a change smaller than this is never drawn in the strongest colour */

static const char style[] =
	"<style>text{font:12px sans-serif;fill:#111}.note{fill:#555}#title{font-size:17px}"
	".frame,#search{cursor:pointer}.frame rect{stroke:#fff;stroke-width:.5}"
	".frame:hover rect{stroke:#000}.found rect{fill:#d58cf0}#search{fill:#0645ad}</style>\n";

static const char script[] =
	"<script><![CDATA[\n"
	"const frames = [...document.querySelectorAll('.frame')].map(e => ({e,\n"
	"  x: parseFloat(e.getAttribute('x')), w: parseFloat(e.getAttribute('width')),\n"
	"  name: e.querySelector('text').textContent}));\n"
	"function zoom(to) {\n"
	"  for (const f of frames.filter(f => f.e.parentNode == to.e.parentNode)) {\n"
	"    const left = Math.max(f.x, to.x), right = Math.min(f.x + f.w, to.x + to.w);\n"
	"    f.e.style.display = right - left > 0.001 ? '' : 'none';\n"
	"    f.e.setAttribute('x', (left - to.x) / to.w * 100 + '%');\n"
	"    f.e.setAttribute('width', Math.max(right - left, 0) / to.w * 100 + '%');\n"
	"  }\n"
	"}\n"
	"for (const f of frames) f.e.addEventListener('click', () => zoom(f));\n"
	"document.getElementById('search').addEventListener('click', () => {\n"
	"  const word = prompt('Mark the functions whose name contains:');\n"
	"  for (const f of frames) f.e.classList.toggle('found', !!word && f.name.includes(word));\n"
	"});\n"
	"]]></script>\n";

struct picture {
	FILE *out;
	const struct stacks *stacks;
	bool differential;
	double strongest; /* change of share */
	int depth;	  /* of the highest frame that is drawn */
};

static double share_of(const struct picture *picture, const double *weights, enum run_index run)
{
	double all = picture->stacks->root.total[run];

	return all > 0 ? weights[run] / all : 0;
}

static double change_of(const struct picture *picture, const struct frame *frame)
{
	return share_of(picture, frame->self, RUN_AFTER) -
	       share_of(picture, frame->self, RUN_BEFORE);
}

static bool is_drawn(const struct picture *picture, const struct frame *frame, enum run_index run)
{
	return frame->depth <= MAX_DEPTH && share_of(picture, frame->total, run) >= NARROWEST;
}

static void put_colour(const struct picture *picture, const struct frame *frame)
{
	double change = change_of(picture, frame);
	unsigned int hash = 0;

	for (const char *at = frame->name; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	if (picture->differential) {
		double strength = sqrt(fabs(change) / picture->strongest);

		fprintf(picture->out, "hsl(%d,%.0f%%,%.0f%%)", change > 0 ? 5 : 215, 90 * strength,
			90 - 24 * strength);
	} else if (frame->depth <= 1) {
		fputs("hsl(0,0%,84%)", picture->out);
	} else {
		fprintf(picture->out, "hsl(%u,%d%%,%u%%)", (frame->kernel ? 120 : 14) + hash % 34,
			frame->kernel ? 45 : 88, 64 + hash / 34 % 10);
	}
}

static void put_frame(const struct picture *picture, const struct frame *frame, enum run_index run,
		      double left)
{
	FILE *out = picture->out;

	fprintf(out,
		"<svg class=\"frame\" x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\"><title>",
		100 * left, (picture->depth - frame->depth) * ROW,
		100 * share_of(picture, frame->total, run), ROW);
	escape_xml(out, frame->name, false);
	fprintf(out, "\n%.2f%% with its callees, %.2f%% itself",
		100 * share_of(picture, frame->total, run),
		100 * share_of(picture, frame->self, run));
	if (picture->differential)
		fprintf(out, " (%+.2f points from before to after)",
			100 * change_of(picture, frame));
	fputs("</title><rect width=\"100%\" height=\"100%\" fill=\"", out);
	put_colour(picture, frame);
	fputs("\"/><text x=\"4\" y=\"13\">", out);
	escape_xml(out, frame->name, false);
	fputs("</text></svg>\n", out);
}

/* Returns where it ends. */
static int put_graph(const struct picture *picture, enum run_index run, int top)
{
	AUTO_FREE double *next_left =
		xcalloc(picture->depth + 2, sizeof(*next_left)); /* by depth */
	int height = (picture->depth + 1) * ROW;
	bool drawn = true;

	if (picture->differential) {
		fprintf(picture->out, "<text x=\"%d\" y=\"%d\">%s: %s in all</text>\n", MARGIN,
			top + CAPTION - 6, run == RUN_BEFORE ? "Before" : "After",
			cell_count(picture->stacks->root.total[run], false).text);
		top += CAPTION;
	}
	fprintf(picture->out, "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">\n", MARGIN, top,
		WIDTH - 2 * MARGIN, height);
	for (const struct frame *frame = &picture->stacks->root; frame;
	     frame = frame_next(frame, drawn)) {
		double left = next_left[frame->depth];

		next_left[frame->depth] += share_of(picture, frame->total, run);
		drawn = is_drawn(picture, frame, run);
		if (drawn) {
			next_left[frame->depth + 1] = left;
			put_frame(picture, frame, run, left);
		}
	}
	fputs("</svg>\n", picture->out);
	return top + height;
}

static void survey(struct picture *picture)
{
	for (const struct frame *frame = &picture->stacks->root; frame;
	     frame = frame_next(frame, true)) {
		if (frame->depth > picture->depth &&
		    (is_drawn(picture, frame, RUN_BEFORE) || is_drawn(picture, frame, RUN_AFTER)))
			picture->depth = frame->depth;
		picture->strongest = fmax(picture->strongest, fabs(change_of(picture, frame)));
	}
}

static const char *legend_of(const struct picture *picture)
{
	if (picture->stacks->root.total[RUN_AFTER] <= 0)
		return "There are no samples.";
	if (picture->differential)
		return "Red frames have a larger share of their own after than before, blue ones a smaller. Click a frame to zoom, and the bottom one to return.";
	return "Callees stand on their callers, as wide as their share. The kernel is green. Click a frame to zoom, and the bottom one to return.";
}

void render_flame(FILE *out, const struct stacks *stacks, const char *title)
{
	struct picture picture = { out, stacks, stacks->root.total[RUN_BEFORE] > 0, FULL_COLOUR,
				   0 };
	int height, top = HEAD;

	survey(&picture);
	height = (picture.depth + 1) * ROW;
	height = HEAD + (picture.differential ? 2 * (CAPTION + height) : height) + MARGIN;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n%s"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text id=\"title\" x=\"%d\" y=\"24\">",
		WIDTH, height, WIDTH, height, style, MARGIN);
	escape_xml(out, title, false);
	fprintf(out,
		"</text>\n<text class=\"note\" x=\"%d\" y=\"44\">%s</text>\n"
		"<text id=\"search\" x=\"%d\" y=\"44\" text-anchor=\"end\">Search</text>\n",
		MARGIN, legend_of(&picture), WIDTH - MARGIN);
	if (picture.differential)
		top = put_graph(&picture, RUN_BEFORE, top);
	put_graph(&picture, RUN_AFTER, top);
	fprintf(out, "%s</svg>\n", script);
}
