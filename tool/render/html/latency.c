// SPDX-License-Identifier: GPL-2.0
/* The calls of a function as a page: a histogram for each measure, and the worst calls. */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "render/html/page.h"
#include "render/text/latency.h"

#define LEFT 60
#define TOP 22
#define HEIGHT 140
#define AXIS 24
#define FEWEST_BUCKETS (2 * BUCKETS_AN_OCTAVE)
#define MOST_LABELS 12
#define USUAL_COLOUR 0 /* of the branches' */
#define SLOW_COLOUR 5

/* Both axes are logarithmic, or the slow calls could not be seen. */
struct chart {
	FILE *out;
	enum call_measure measure;
	const struct distribution *distribution;
	int first, nr; /* buckets */
	double most;   /* calls that fill the height */
};

static double x_of(const struct chart *chart, double bucket)
{
	return LEFT + (bucket - chart->first) * (PICTURE_WIDTH - LEFT - AXIS) / chart->nr;
}

static double y_of(const struct chart *chart, double count)
{
	return TOP + HEIGHT - HEIGHT * log(2 * count) / log(2 * chart->most);
}

static void put_axes(const struct chart *chart)
{
	for (int digits = 0; exp10(digits) <= chart->most; digits++) {
		double count = exp10(digits);

		fprintf(chart->out,
			"<path class=\"rule\" d=\"M%d %.1fH%d\"/><text class=\"end\" x=\"%d\" y=\"%.1f\">%s</text>\n",
			LEFT, y_of(chart, count), PICTURE_WIDTH - AXIS, LEFT - 8,
			y_of(chart, count) + 4, cell_count(count, false).text);
	}
	for (int i = 0; i <= chart->nr; i += chart->nr / MOST_LABELS + 1)
		fprintf(chart->out, "<text class=\"middle\" x=\"%.1f\" y=\"%d\">%s</text>\n",
			x_of(chart, chart->first + i), TOP + HEIGHT + 17,
			cell_measure(chart->measure, bucket_start(chart->first + i)).text);
}

static void put_bar(const struct chart *chart, int bucket)
{
	uint64_t count = chart->distribution->buckets[bucket];
	bool slow = bucket_start(bucket) >= SLOW_FACTOR * fmax(chart->distribution->p50, 1);
	double x = x_of(chart, bucket), y = y_of(chart, (double)count);

	if (count)
		fprintf(chart->out,
			"<rect class=\"b%d\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>%s to %s: %" PRIu64
			"</title></rect>\n",
			slow ? SLOW_COLOUR : USUAL_COLOUR, x, y, x_of(chart, bucket + 1) - x - 1,
			TOP + HEIGHT - y, cell_measure(chart->measure, bucket_start(bucket)).text,
			cell_measure(chart->measure, bucket_start(bucket + 1)).text, count);
}

static void put_mark(const struct chart *chart, const char *label, double value)
{
	fprintf(chart->out, "<text class=\"value\" x=\"%.1f\" y=\"%d\">%s</text>\n",
		x_of(chart, bucket_of(value) + 0.5), TOP - 8, label);
}

static void put_histogram(FILE *out, enum call_measure measure, const struct distribution *own)
{
	int first = bucket_of(own->min), nr = bucket_of(own->max) - first + 1;
	int margin = MIN(MAX(FEWEST_BUCKETS - nr, 0) / 2, first);
	struct chart chart = { out, measure, own, first - margin, MAX(nr, FEWEST_BUCKETS), 1 };
	bool apart = (bucket_of(own->p99) - bucket_of(own->p50)) * MOST_LABELS * 2 >= chart.nr;

	page_heading(out, measure_titles[measure],
		     cell_format("median %s, 90%% %s, 99%% %s, 99.9%% %s, worst %s",
				 cell_measure(measure, own->p50).text,
				 cell_measure(measure, own->p90).text,
				 cell_measure(measure, own->p99).text,
				 cell_measure(measure, own->p999).text,
				 cell_measure(measure, own->max).text)
			     .text);
	for (int bucket = first; bucket < first + nr; bucket++)
		chart.most = fmax(chart.most, (double)own->buckets[bucket]);
	fprintf(out, "<div class=\"wide\"><svg viewBox=\"0 0 %d %d\" role=\"img\">\n",
		PICTURE_WIDTH, TOP + HEIGHT + AXIS);
	put_axes(&chart);
	for (int bucket = first; bucket < first + nr; bucket++)
		put_bar(&chart, bucket);
	put_mark(&chart, "median", own->p50);
	if (apart)
		put_mark(&chart, "99%", own->p99);
	fputs("</svg></div>\n", out);
}

static void put_cell(FILE *out, const char *class, const char *text)
{
	fprintf(out, "<span class=\"%s\">", class);
	page_text(out, text);
	fputs("</span>", out);
}

static void put_worst(FILE *out, const struct latency *latency)
{
	page_heading(out, "The slowest", NULL);
	fputs("<div class=\"wide\"><div class=\"calls\"><div class=\"line head\"><span>Began at</span>",
	      out);
	for (int i = 0; i < NR_MEASURES; i++)
		put_cell(out, "figure", measure_titles[i]);
	fputs("<span class=\"figure\">CPU</span><span>Thread</span><span>Cause</span></div>\n",
	      out);
	for (const struct worst_call *worst = latency->worst;
	     worst < latency->worst + latency->nr_worst; worst++) {
		fputs("<div class=\"line\">", out);
		put_cell(out, "", cell_began(latency, worst).text);
		for (int i = 0; i < NR_MEASURES; i++)
			put_cell(out, "figure", cell_measure(i, worst->figures.measures[i]).text);
		put_cell(out, "figure", cell_call_cpu(worst).text);
		put_cell(
			out, "name",
			cell_format("%s (%d)", cell_name(worst->thread, 64).text, worst->tid).text);
		put_cell(out, "", cell_blame(&worst->blame).text);
		fputs("</div>\n", out);
	}
	fputs("</div></div>\n", out);
}

static void put_trace(FILE *out, const struct traced_call *slowest)
{
	page_heading(out, "The slowest, by Intel PT", cell_traced(slowest).text);
	fputs("<div class=\"wide\"><div class=\"paths\"><div class=\"line head\"><span>Function</span>",
	      out);
	put_cell(out, "figure", "Slowest");
	put_cell(out, "figure", "Median");
	put_cell(out, "figure", "Calls in each");
	fputs("</div>\n", out);
	for (const struct path_row *row = slowest->rows; row < slowest->rows + slowest->nr_rows;
	     row++) {
		fprintf(out, "<div class=\"line%s\" style=\"--level:%d\">",
			row == slowest->culprit ? " over" : "", row->depth);
		put_cell(out, "name", row->function);
		put_cell(out, "figure", cell_nanoseconds(row->ns).text);
		put_cell(out, "figure", cell_path_median(row).text);
		put_cell(out, "figure", cell_path_calls(row).text);
		fputs("</div>\n", out);
	}
	fputs("</div></div>\n", out);
}

void render_latency_html(FILE *out, const struct latency *latency, const char *target)
{
	struct screen screen = { 0 };

	page_open(out, "Latency");
	section_latency_verdict(&screen, latency, target);
	section_latency_findings(&screen, latency);
	page_screen(out, &screen);
	for (int i = 0; i < NR_MEASURES; i++)
		if (latency->distributions[i].count)
			put_histogram(out, i, &latency->distributions[i]);
	if (latency->nr_worst)
		put_worst(out, latency);
	if (latency->traces.nr_slow)
		put_trace(out, latency->traces.slow);
	page_close(out);
}
