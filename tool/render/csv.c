// SPDX-License-Identifier: GPL-2.0
/*
 * The report as CSV: a line for each row and node, so that the columns are the same on every CPU.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/per_op.h"
#include "render/decimal.h"
#include "render/render.h"
#include "util/alloc.h"
#include "util/escape.h"

/* Writes @text and the character that @ends the field. */
static void put_field(FILE *out, const char *text, char ends)
{
	/* A spreadsheet would run a process's name that starts like a formula. */
	bool formula = text[0] && strchr("=+-@", text[strspn(text, " ")]);

	if (!formula && !strpbrk(text, "\",;")) {
		fputs_unlocked(text, out);
	} else {
		fputs_unlocked(formula ? "\"'" : "\"", out);
		for (; *text; text++) {
			if (*text == '"')
				putc_unlocked('"', out);
			putc_unlocked(*text, out);
		}
		putc_unlocked('"', out);
	}
	putc_unlocked(ends, out);
}

static void put_numbers(FILE *out, const struct value *value)
{
	if (value->state != VALUE_OK) {
		fputs_unlocked(",,,", out);
		return;
	}
	decimal_put(out, value->value);
	putc_unlocked(',', out);
	if (isfinite(value->error))
		decimal_put_up(out, value->error);
	putc_unlocked(',', out);
	if (!isnan(value->coverage))
		decimal_put_up(out, value->coverage);
	putc_unlocked(',', out);
}

static void put_flags(FILE *out, const struct value *value, bool over, bool bottleneck)
{
	const char *flags[] = {
		bottleneck ? "bottleneck" : NULL,  over ? "over_threshold" : NULL,
		value->clamped ? "clamped" : NULL, value->simplified ? "simplified" : NULL,
		value->of_core ? "of_core" : NULL, value->printed ? "printed" : NULL,
	};
	const char *separator = "";

	for (size_t i = 0; i < sizeof(flags) / sizeof(flags[0]); i++) {
		if (!flags[i])
			continue;
		fputs_unlocked(separator, out);
		fputs_unlocked(flags[i], out);
		separator = " ";
	}
	putc_unlocked(',', out);
}

static void put_row(FILE *out, const struct breakdown *part, const struct row *row)
{
	int bottleneck = verdict_of(part->model, row).bottleneck;
	char *scope = escape_utf8(row->scope.name), reason[REASON_SIZE];

	for (int i = 0; i < part->model->nr_values; i++) {
		const struct model_node *node = &part->model->nodes[i];
		const char level[] = { (char)('0' + node->level), '\0' };

		put_field(out, scope, ',');
		put_field(out, node->name, ',');
		put_field(out, level, ',');
		put_numbers(out, &row->values[i]);
		put_field(out, model_unit_name(node->unit), ',');
		put_flags(out, &row->values[i], verdict_flags(part->model, row, i),
			  i == bottleneck);
		put_field(out, row_reason(part->counts, row, i, reason), '\n');
	}
	free(scope);
}

static void put_traffic(FILE *out, const struct socket_traffic *traffic)
{
	for (enum flow flow = 0; flow < NR_FLOWS; flow++) {
		double rate = round(traffic_rate(traffic, flow));

		fprintf(out, "socket%d,memory_bandwidth_%s,0,", traffic->socket, flow_names[flow]);
		put_numbers(out,
			    &(struct value){ .value = rate,
					     .error = NAN,
					     .coverage = traffic->covered / traffic->seconds,
					     .state = isnan(rate) ? VALUE_NO_DATA : VALUE_OK });
		fprintf(out, "bytes_per_second,,%s\n",
			isnan(rate) ? "reads and writes are counted together" : "");
	}
}

void render_csv(FILE *out, const struct report *report)
{
	fputs("scope,node,level,value,error,coverage,unit,flags,reason\n", out);
	for (size_t i = 0; i < report->nr_parts; i++)
		put_row(out, &report->parts[i], report->parts[i].whole);
	for (size_t i = 0; i < report->nr_parts; i++)
		for (size_t r = 0; r < report->parts[i].rows.nr; r++)
			put_row(out, &report->parts[i], &report->parts[i].rows.at[r]);
	for (int i = 0; i < report->parts->counts->traffic.nr; i++)
		put_traffic(out, &report->parts->counts->traffic.at[i]);
}

static void put_amount(FILE *out, enum amount amount, struct spread spread, const char *reason)
{
	struct value value = { .value = spread.mean,
			       .error = spread_error(&spread),
			       .coverage = 1,
			       .state = spread.nr ? VALUE_OK : VALUE_NO_DATA };

	fprintf(out, "all,%s,0,", amount_kinds[amount].name);
	put_numbers(out, &value);
	fprintf(out, "%s,,", amount_kinds[amount].in_seconds ? "seconds" : "count");
	put_field(out, spread.nr ? "" : reason, '\n');
}

void render_csv_runs(FILE *out, const struct window_sum *window)
{
	const char *why = window_sum_no_counters(window);

	for (int i = 0; window->nr_runs && i < NR_AMOUNTS; i++)
		if (!amount_needs_counters(i))
			put_amount(out, i, amount_spread(window, i), "not in the recording");
	if (why) {
		AUTO_FREE char *safe = escape_utf8(why);
		AUTO_FREE char *reason = xasprintf("no counters: %s", safe);

		put_amount(out, AMOUNT_CYCLES, (struct spread){ 0 }, reason);
	}
}

/* An operation may take nanoseconds, for which four decimals would not do. */
static void put_significant(FILE *out, double number)
{
	if (isfinite(number))
		fprintf(out, "%.9g", number);
	putc_unlocked(',', out);
}

void render_csv_per_op(FILE *out, const struct per_op *per_op)
{
	fprintf(out, "all,operations,0,%.1f,,,count,,\n", per_op_operations(per_op));
	for (size_t i = 0; i < per_op->nr_figures; i++) {
		const struct op_figure *figure = &per_op->figures[i];

		fprintf(out, "all,%s" PER_OP_SUFFIX ",0,", figure->name);
		put_significant(out, figure->value);
		put_significant(out, figure->error);
		fprintf(out, ",%s,,", figure->unit);
		put_field(out, figure->reason, '\n');
	}
}
