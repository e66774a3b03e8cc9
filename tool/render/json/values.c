// SPDX-License-Identifier: GPL-2.0
/*
 * Most nodes lack a value, for the same reason in every row. Their text is made once, and copied
 * for as many neighbours at a time as are unchanged. Names, units and reasons are made of our own
 * words and the model's, and need no escapes.
 */
#include "render/json/values.h"

#include <math.h>
#include <string.h>

#include "render/decimal.h"
#include "topdown/tree/verdict.h"
#include "util/alloc.h"

/* Of a node's member, less its name: the rest is under 200 bytes of our own words. */
#define MAX_MEMBER (REASON_SIZE + 3 * DECIMAL_SIZE + 256)
#define SEPARATOR ", "
#define PUT(at, literal) ((char *)memcpy(at, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

/* A node's member in the first row. The places are in that row's text. */
struct member_text {
	uint32_t start, value, unit, flags, end;
	uint32_t gap; /* what gap_of() said of it */
};

struct values_writer {
	const struct counts *counts;
	struct member_text *members;
	char *first_row, *text;
	size_t first_size;
};

struct values_writer *values_writer_new(const struct counts *counts)
{
	struct values_writer *writer = xcalloc(1, sizeof(*writer));
	size_t size = (size_t)counts->model->nr_values * (MODEL_MAX_NAME + MAX_MEMBER);

	writer->counts = counts;
	writer->members = xcalloc(counts->model->nr_values, sizeof(*writer->members));
	writer->first_row = xreallocarray(NULL, size, 1);
	writer->text = xreallocarray(NULL, size, 1);
	return writer;
}

void values_writer_free(struct values_writer *writer)
{
	free(writer->members);
	free(writer->first_row);
	free(writer->text);
	free(writer);
}

/* A number that decides all of the text of a value that is missing; else 0. */
static uint32_t gap_of(const struct value *value)
{
	const unsigned int same_in_every_row = 1 << VALUE_IDLE | 1 << VALUE_NO_DATA |
					       1 << VALUE_UNPLANNED | 1 << VALUE_NO_TURN |
					       1 << VALUE_UNPRINTED;

	if (!(same_in_every_row >> value->state & 1) ||
	    value->over | value->over_own | value->clamped | value->simplified | value->printed)
		return 0;
	return 2 * value->state + value->of_core;
}

static char *write_value(char *at, const struct counts *counts, const struct row *row, int node)
{
	const struct value *value = &row->values[node];
	char reason[REASON_SIZE];

	if (value->state != VALUE_OK) {
		at = stpcpy(PUT(at, "null, \"reason\": \""), row_reason(counts, row, node, reason));
		return PUT(at, "\"");
	}
	at = PUT(decimal_write(at, value->value), ", \"error\": ");
	at = isfinite(value->error) ? decimal_write_up(at, value->error) : PUT(at, "null");
	at = PUT(at, ", \"coverage\": ");
	return isnan(value->coverage) ? PUT(at, "null") : decimal_write_up(at, value->coverage);
}

static char *write_flags(char *at, const struct model *model, const struct row *row, int node)
{
	const struct value *value = &row->values[node];

	if (verdict_flags(model, row, node))
		at = PUT(at, ", \"over_threshold\": true");
	if (value->clamped)
		at = PUT(at, ", \"clamped\": true");
	if (value->simplified)
		at = PUT(at, ", \"simplified\": true");
	if (value->of_core)
		at = PUT(at, ", \"of_core\": true");
	if (value->printed)
		at = PUT(at, ", \"printed\": true");
	return PUT(at, "}");
}

static void keep_member(struct values_writer *writer, const struct row *row, int i)
{
	const struct model *model = writer->counts->model;
	struct member_text *member = &writer->members[i];
	char *text = writer->first_row, *at = text + writer->first_size;

	member->start = at - text;
	at = PUT(stpcpy(PUT(at, SEPARATOR "\""), model->nodes[i].name), "\": {\"value\": ");
	member->value = at - text;
	at = write_value(at, writer->counts, row, i);
	member->unit = at - text;
	at = PUT(stpcpy(PUT(at, ", \"unit\": \""), model_unit_name(model->nodes[i].unit)), "\"");
	member->flags = at - text;
	member->end = writer->first_size = write_flags(at, model, row, i) - text;
	member->gap = gap_of(&row->values[i]);
}

static char *copy(char *at, const struct values_writer *writer, size_t from, size_t to)
{
	return mempcpy(at, writer->first_row + from, to - from);
}

/* Returns the length of the text. */
static size_t write_like_first(struct values_writer *writer, const struct row *row, int first,
			       int end)
{
	const struct member_text *members = writer->members;
	size_t copied = members[first].start;
	char *at = writer->text;

	for (int i = first; i < end; i++) {
		if (members[i].gap && members[i].gap == gap_of(&row->values[i]))
			continue;
		at = copy(at, writer, copied, members[i].value);
		at = write_value(at, writer->counts, row, i);
		at = copy(at, writer, members[i].unit, members[i].flags);
		at = write_flags(at, writer->counts->model, row, i);
		copied = members[i].end;
	}
	return copy(at, writer, copied, members[end - 1].end) - writer->text;
}

void values_write(struct values_writer *writer, FILE *out, const struct row *row, int first,
		  int end)
{
	const char *text = writer->text;
	size_t size;

	if (first == end)
		return;
	if (writer->members[first].end) {
		size = write_like_first(writer, row, first, end);
	} else {
		text = writer->first_row + writer->first_size;
		for (int i = first; i < end; i++)
			keep_member(writer, row, i);
		size = writer->first_row + writer->first_size - text;
	}
	fwrite_unlocked(text + strlen(SEPARATOR), 1, size - strlen(SEPARATOR), out);
}
