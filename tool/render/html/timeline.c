// SPDX-License-Identifier: GPL-2.0
/* The timeline: level 1, contention and utilisation of the whole, above each CPU's state. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/html/page.h"
#include "util/alloc.h"
#include "util/clock.h"

/* The bands, from the top. */
#define STACK_TOP 8
#define STACK_HEIGHT 130
#define CONTENTION_TOP 144
#define CONTENTION_HEIGHT 10
#define BUSY_TOP 160
#define BUSY_HEIGHT 34
#define CPUS_TOP 204
#define MAX_CPUS_HEIGHT 400
#define MAX_CPU_HEIGHT 14
#define AXIS_HEIGHT 26

#define LABEL_HEIGHT 13
#define NR_SHADES 4
#define MAX_TICKS 5
#define TICK_ROOM 40

struct chart {
	FILE *out;
	struct span window;
	const struct trend_point **points;
	size_t nr;
	struct cpuset cpus;
	double cpu_height;
	int bottom;
	bool has_utilisation;
	unsigned int branches; /* a bit for each that was drawn */
};

static double x_of(const struct chart *chart, int64_t time)
{
	double share = (double)(time - chart->window.from) /
		       (double)(chart->window.to - chart->window.from);

	return PICTURE_LABELS + share * (PICTURE_WIDTH - PICTURE_LABELS);
}

static void open_box(const struct chart *chart, struct span span, double y, double height)
{
	double x = x_of(chart, span.from);

	fprintf(chart->out, "<rect x=\"%.1f\" y=\"%.2f\" width=\"%.1f\" height=\"%.2f\"", x, y,
		fmax(x_of(chart, span.to) - x + 0.1, 1), height);
}

static void put_box(struct chart *chart, struct span span, double y, double height,
		    enum branch branch, double opacity)
{
	open_box(chart, span, y, height);
	fprintf(chart->out, " class=\"b%d\"", branch);
	if (opacity < 1)
		fprintf(chart->out, " opacity=\"%.2f\"", opacity);
	fputs("/>\n", chart->out);
	chart->branches |= 1U << branch;
}

static void put_label(const struct chart *chart, double y, const char *text)
{
	fprintf(chart->out, "<text class=\"end\" x=\"%d\" y=\"%.1f\">%s</text>\n",
		PICTURE_LABELS - 8, y + 4, text);
}

static void put_whole(struct chart *chart, const struct trend_point *point)
{
	const struct row_summary *summary = &point->summary;
	double ends[NR_SHARES], start = 0,
				busy = BUSY_HEIGHT * fmin(summary->utilisation, 100) / 100;

	shares_stack(summary->shares, ends);
	if (ends[NR_SHARES - 1] < 0.99)
		put_box(chart, point->span, STACK_TOP, STACK_HEIGHT,
			summary->branch == BRANCH_IDLE ? BRANCH_IDLE : BRANCH_UNKNOWN, 1);
	for (int i = 0; i < NR_SHARES; start = ends[i++])
		if (ends[i] > start)
			put_box(chart, point->span, STACK_TOP + start * STACK_HEIGHT,
				(ends[i] - start) * STACK_HEIGHT, i, 1);
	if (summary->branch == BRANCH_CONTENTION)
		put_box(chart, point->span, CONTENTION_TOP, CONTENTION_HEIGHT, BRANCH_CONTENTION,
			1);
	if (summary->utilisation >= 0) {
		open_box(chart, point->span, BUSY_TOP + BUSY_HEIGHT - busy, busy);
		fprintf(chart->out, " class=\"b%d\"/>\n", BRANCH_BALANCED);
	}
}

/* A CPU's stretch of points that look the same, which is drawn as one box. */
struct streak {
	struct span span;
	enum branch branch;
	int shade;
};

static int shade_of(const struct cpu_point *cpu)
{
	if (cpu->branch == BRANCH_IDLE || isnan(cpu->utilisation))
		return NR_SHADES;
	return (int)fmin(fmax(ceil(cpu->utilisation * NR_SHADES / 100), 1), NR_SHADES);
}

static void put_streak(struct chart *chart, const struct streak *streak, double y)
{
	if (streak->shade)
		put_box(chart, streak->span, y, chart->cpu_height - (chart->cpu_height > 6),
			streak->branch, (double)streak->shade / NR_SHADES);
}

/* @next has, for each point, the first of its CPUs that is not drawn yet. */
static void put_cpu(struct chart *chart, int cpu, double y, size_t *next)
{
	struct streak streak = { 0 };

	for (size_t i = 0; i < chart->nr; i++) {
		const struct trend_point *point = chart->points[i];
		const struct cpu_point *own = &point->cpus[next[i]];

		if (next[i] == point->nr_cpus || own->cpu != cpu)
			continue;
		next[i]++;
		if (own->branch == streak.branch && shade_of(own) == streak.shade &&
		    fabs(x_of(chart, point->span.from) - x_of(chart, streak.span.to)) < 0.5) {
			streak.span.to = point->span.to;
			continue;
		}
		put_streak(chart, &streak, y);
		streak = (struct streak){ point->span, own->branch, shade_of(own) };
	}
	put_streak(chart, &streak, y);
}

static void put_cpus(struct chart *chart)
{
	AUTO_FREE size_t *next = xcalloc(chart->nr, sizeof(*next));
	double y = CPUS_TOP, free_from = 0;
	char label[16];

	cpuset_for_each(cpu, &chart->cpus) {
		put_cpu(chart, cpu, y, next);
		if (y >= free_from) {
			snprintf(label, sizeof(label), "cpu%d", cpu);
			put_label(chart, y + chart->cpu_height / 2, label);
			free_from = y + (chart->cpu_height < LABEL_HEIGHT ? 3 : 1) * LABEL_HEIGHT;
		}
		y += chart->cpu_height;
	}
}

static void put_gap(const struct chart *chart, struct span gap)
{
	double from = x_of(chart, gap.from), to = x_of(chart, gap.to);

	if (to - from < 2)
		return;
	open_box(chart, gap, STACK_TOP, chart->bottom - STACK_TOP);
	fputs(" class=\"gap\"/>\n", chart->out);
	if (to - from > 50)
		fprintf(chart->out, "<text class=\"middle\" x=\"%.1f\" y=\"%d\">no data</text>\n",
			(from + to) / 2, STACK_TOP + STACK_HEIGHT / 2);
}

static void put_tooltip(const struct chart *chart, const struct trend_point *point)
{
	char from[WHEN_SIZE], to[WHEN_SIZE];

	open_box(chart, point->span, STACK_TOP, chart->bottom - STACK_TOP);
	fprintf(chart->out, " class=\"hover\"><title>%s to %s: %s",
		when_clock(point->span.from, chart->window.from, from),
		when_clock(point->span.to, point->span.from, to), point->finding);
	for (int i = 0; i < NR_SHARES; i++)
		if (!isnan(point->summary.shares[i]))
			fprintf(chart->out, "\n%s %.1f%%", branch_name(i),
				point->summary.shares[i]);
	if (!isnan(point->summary.utilisation))
		fprintf(chart->out, "\nutilisation %.0f%%", point->summary.utilisation);
	fputs("</title></rect>\n", chart->out);
}

/* A round time that cuts the window into few enough parts. */
static int64_t tick_step(struct span window)
{
	static const int seconds[] = { 1,   2,	 5,    10,   15,   30,	  60,	 120,
				       300, 600, 1800, 3600, 7200, 21600, 43200, 86400 };
	int64_t least = (window.to - window.from) / MAX_TICKS, step = NS_PER_S;

	for (size_t i = 0; i < ARRAY_SIZE(seconds) && step <= least; i++)
		step = seconds[i] * (int64_t)NS_PER_S;
	return (least / step + 1) * step;
}

static void put_axis(const struct chart *chart)
{
	int64_t step = tick_step(chart->window);
	char text[WHEN_SIZE];

	for (int64_t time = (chart->window.from + step - 1) / step * step; time <= chart->window.to;
	     time += step) {
		double x = x_of(chart, time);

		fprintf(chart->out,
			"<path class=\"rule\" d=\"M%.1f %d v6\"/>"
			"<text class=\"%s\" x=\"%.1f\" y=\"%d\">%s</text>\n",
			x, chart->bottom, x > PICTURE_WIDTH - TICK_ROOM ? "end" : "middle", x,
			chart->bottom + 19, when_clock(time, chart->window.from, text));
	}
}

static void put_chart(struct chart *chart)
{
	int64_t covered = chart->window.from;

	fprintf(chart->out,
		"<div class=\"wide\"><svg class=\"timeline\" role=\"img\" aria-label=\"Timeline\" "
		"viewBox=\"0 0 %d %d\">\n",
		PICTURE_WIDTH, chart->bottom + AXIS_HEIGHT);
	put_label(chart, STACK_TOP + STACK_HEIGHT / 2.0, "level 1, of busy CPUs");
	if (chart->has_utilisation) {
		put_label(chart, BUSY_TOP + BUSY_HEIGHT / 2.0, "utilisation");
		fprintf(chart->out, "<path class=\"rule\" d=\"M%d %d H%d M%d %d H%d\"/>\n",
			PICTURE_LABELS, BUSY_TOP, PICTURE_WIDTH, PICTURE_LABELS,
			BUSY_TOP + BUSY_HEIGHT, PICTURE_WIDTH);
	}
	for (size_t i = 0; i < chart->nr; i++) {
		put_gap(chart, (struct span){ covered, chart->points[i]->span.from });
		put_whole(chart, chart->points[i]);
		if (chart->points[i]->span.to > covered)
			covered = chart->points[i]->span.to;
	}
	put_gap(chart, (struct span){ covered, chart->window.to });
	if (chart->branches & 1U << BRANCH_CONTENTION)
		put_label(chart, CONTENTION_TOP + CONTENTION_HEIGHT / 2.0, "contention");
	put_cpus(chart);
	put_axis(chart);
	for (size_t i = 0; i < chart->nr; i++)
		put_tooltip(chart, chart->points[i]);
	fputs("</svg></div>\n", chart->out);
}

void page_timeline(FILE *out, const struct trend *trend, const char *scope)
{
	struct chart chart = { .out = out, .window = trend->window };
	char span[2 * WHEN_SIZE];
	int nr_cpus;

	for (const struct trend_point *point = trend->at; point < trend->at + trend->nr; point++) {
		if (strcmp(point->scope, scope) != 0)
			continue;
		*APPEND(chart.points, chart.nr) = point;
		chart.has_utilisation |= !isnan(point->summary.utilisation);
		for (size_t i = 0; i < point->nr_cpus; i++)
			cpuset_add(&chart.cpus, point->cpus[i].cpu);
	}
	if (!chart.nr) {
		fputs("<p class=\"faint\">These counts have no history.</p>\n", out);
		return;
	}
	nr_cpus = cpuset_count(&chart.cpus);
	chart.cpu_height = fmin(MAX_CPUS_HEIGHT / fmax(nr_cpus, 1), MAX_CPU_HEIGHT);
	chart.bottom = CPUS_TOP + (int)ceil(nr_cpus * chart.cpu_height);
	put_chart(&chart);
	page_legend(out, chart.branches);
	fputs("<p class=\"small\">", out);
	page_text(out, when_span(trend->window, span));
	fprintf(out, ".%s</p>\n",
		nr_cpus ?
			" A CPU has the colour of its bottleneck, the paler the less busy it was." :
			"");
	free(chart.points);
}
