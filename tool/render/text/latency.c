// SPDX-License-Identifier: GPL-2.0
/* The calls of a function as text: percentiles, histograms side by side, and the worst calls. */
#include <math.h>
#include <sys/param.h>

#include "render/text/latency.h"
#include "util/alloc.h"

#define ROWS 8
#define BAR 9
#define COLUMN 27

/* A distribution in at most ROWS rows, each of the same number of buckets. */
struct bars {
	int nr;
	double from[ROWS];
	uint64_t count[ROWS], most;
};

static struct bars bars_of(const struct distribution *distribution)
{
	int first = bucket_of(distribution->min), last = bucket_of(distribution->max);
	int width = (last - first) / ROWS + 1;
	struct bars rows = { 0 };

	for (int bucket = first; distribution->count && bucket <= last; bucket++) {
		int row = (bucket - first) / width;

		if (row == rows.nr)
			rows.from[rows.nr++] = fmax(bucket_start(bucket), distribution->min);
		rows.count[row] += distribution->buckets[bucket];
		rows.most = MAX(rows.most, rows.count[row]);
	}
	return rows;
}

/* One call is enough for a mark: the rare ones are what matters here. */
static struct cell cell_row(const struct bars *rows, int row, enum call_measure measure)
{
	double count = (double)rows->count[row];

	if (row >= rows->nr)
		return cell_format("%s", "");
	return cell_format("%7s |%-*.*s %s", cell_measure(measure, rows->from[row]).text, BAR,
			   (int)ceil(BAR * count / (double)rows->most), "#########",
			   count ? cell_count(count, false).text : "");
}

static void put_trimmed(struct screen *screen, enum ink ink, struct strbuf *line)
{
	while (line->length && line->text[line->length - 1] == ' ')
		line->text[--line->length] = '\0';
	screen_line(screen, RANK_ALWAYS, ink, "%s", line->text);
}

static void put_histograms(struct screen *screen, const struct latency *latency)
{
	struct bars rows[NR_MEASURES];
	int height = 0;
	STRBUF(head);

	for (int i = 0; i < NR_MEASURES; i++) {
		rows[i] = bars_of(&latency->distributions[i]);
		height = MAX(height, rows[i].nr);
		if (rows[i].nr)
			strbuf_add(&head, "%-*s", COLUMN,
				   cell_format("%s from", measure_titles[i]).text);
	}
	put_trimmed(screen, INK_FAINT, &head);
	for (int row = 0; row < height; row++) {
		STRBUF(line);

		for (int i = 0; i < NR_MEASURES; i++)
			if (rows[i].nr)
				strbuf_add(&line, "%-*s", COLUMN, cell_row(&rows[i], row, i).text);
		put_trimmed(screen, INK_PLAIN, &line);
	}
}

static void put_percentiles(struct screen *screen, const struct latency *latency)
{
	static const char format[] = "%-12s %10s %10s %10s %10s %10s %10s";

	screen_line(screen, RANK_ALWAYS, INK_FAINT, format, "", "Least", "Median", "90%", "99%",
		    "99.9%", "Worst");
	for (int i = 0; i < NR_MEASURES; i++) {
		const struct distribution *own = &latency->distributions[i];

		if (own->count)
			screen_line(screen, RANK_ALWAYS, INK_PLAIN, format, measure_titles[i],
				    cell_measure(i, own->min).text, cell_measure(i, own->p50).text,
				    cell_measure(i, own->p90).text, cell_measure(i, own->p99).text,
				    cell_measure(i, own->p999).text,
				    cell_measure(i, own->max).text);
	}
}

static void put_worst(struct screen *screen, const struct latency *latency)
{
	static const char format[] = "%-12s %7s %7s %3s  %-15s %.30s";
	bool counted = latency->distributions[MEASURE_CYCLES].count;
	STRBUF(line);

	strbuf_add(&line, format, "Slowest, at", "Time", counted ? "Cycles" : "", "CPU", "Thread",
		   "Cause");
	put_trimmed(screen, INK_FAINT, &line);
	for (const struct worst_call *worst = latency->worst;
	     worst < latency->worst + latency->nr_worst; worst++) {
		const double *measures = worst->figures.measures;

		strbuf_free(&line);
		strbuf_add(&line, format, cell_began(latency, worst).text,
			   cell_measure(MEASURE_NS, measures[MEASURE_NS]).text,
			   counted ? cell_measure(MEASURE_CYCLES, measures[MEASURE_CYCLES]).text :
				     "",
			   cell_call_cpu(worst).text, cell_name(worst->thread, 15).text,
			   cell_name(cell_blame(&worst->blame).text, 30).text);
		put_trimmed(screen, INK_PLAIN, &line);
	}
}

void render_latency_text(FILE *out, const struct latency *latency, const char *target, bool colour)
{
	static void (*const tables[])(struct screen * screen, const struct latency *latency) = {
		put_percentiles, put_histograms, put_worst
	};
	struct screen screen = { 0 };

	section_latency_verdict(&screen, latency, target);
	for (size_t i = 0; latency->nr_worst && i < ARRAY_SIZE(tables); i++) {
		screen_blank(&screen, RANK_ALWAYS);
		tables[i](&screen, latency);
	}
	if (latency->traces.nr_slow) {
		screen_blank(&screen, RANK_ALWAYS);
		section_call_trace(&screen, latency);
	}
	screen_blank(&screen, RANK_ALWAYS);
	section_latency_findings(&screen, latency);
	screen_flush(&screen, out, colour);
}
