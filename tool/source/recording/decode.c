// SPDX-License-Identifier: GPL-2.0
/* Turns the body of a block back into an interval. Nothing in it is trusted. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "source/recording/body.h"
#include "source/recording/spread.h"
#include "util/alloc.h"
#include "util/cpuset.h"
#include "util/escape.h"

#define CHUNK_SIZE (1 << 20) /* more than any one thing that is taken from a chunk */
#define MAX_STATUS 255

struct set {
	int nr_events;
	int event[TALLY_MAX_EVENTS];
};

struct body_reader {
	const struct recording_header *header;
	struct interval interval;
	struct run run;
	struct counts *counts;	    /* the part that is being read */
	struct scope_counts *scope; /* its last source, unless that was passed over */
	bool skip_names;
	struct scope_counts *scopes[READING_MAX_PARTS];
	char *notes[READING_MAX_PARTS][BODY_MAX_NOTES];
	struct set sets[BODY_MAX_SETS];
	size_t nr_sets, nr_tallies;
	/* Tallies, products and texts. */
	char **chunks;
	size_t nr_chunks, chunks_used, left;
};

_Static_assert(BODY_MAX_SETS * sizeof(struct tally) <= CHUNK_SIZE, "a scope's tallies must fit");

struct body_reader *body_reader_new(void)
{
	return xcalloc(1, sizeof(struct body_reader));
}

void body_reader_free(struct body_reader *decoder)
{
	for (size_t i = 0; i < decoder->nr_chunks; i++)
		free(decoder->chunks[i]);
	for (int i = 0; i < READING_MAX_PARTS; i++)
		free(decoder->scopes[i]);
	free(decoder->chunks);
	free(decoder);
}

void body_reader_skip_names(struct body_reader *decoder)
{
	decoder->skip_names = true;
}

/* Not zeroed. */
static void *take(struct body_reader *decoder, size_t size)
{
	size = (size + sizeof(double)) / sizeof(double) * sizeof(double);
	if (size > decoder->left) {
		if (decoder->chunks_used++ == decoder->nr_chunks)
			*APPEND(decoder->chunks, decoder->nr_chunks) =
				xreallocarray(NULL, CHUNK_SIZE, 1);
		decoder->left = CHUNK_SIZE;
	}
	decoder->left -= size;
	return decoder->chunks[decoder->chunks_used - 1] + decoder->left;
}

static double get_count(struct cursor *cursor)
{
	return (double)cursor_number(cursor, UINT64_MAX);
}

/* NULL if it is empty. */
static char *get_text(struct body_reader *decoder, struct cursor *cursor)
{
	struct cursor text = cursor_sized(cursor);
	size_t size = text.end - text.at;
	char *copy;

	if (size > BODY_MAX_TEXT || memchr(text.at, '\0', size))
		cursor_spoil(cursor);
	if (cursor->bad || !size)
		return NULL;
	copy = memcpy(take(decoder, size + 1), text.at, size);
	copy[size] = '\0';
	return copy;
}

static void get_part(struct body_reader *decoder, struct cursor *section)
{
	struct reading *reading = &decoder->interval.reading;
	int part = reading->nr_parts;

	if (part == decoder->header->blank.nr_parts) {
		cursor_spoil(section);
		return;
	}
	decoder->counts = &reading->part[reading->nr_parts++];
	*decoder->counts = decoder->header->blank.part[part];
	decoder->counts->seconds = get_count(section) / 1e9;
	decoder->counts->start_time = (double)decoder->interval.span.from / 1e9;
	decoder->counts->notes.at = decoder->notes[part];
	decoder->nr_sets = 0;
	decoder->scope = NULL;
}

static void get_set(struct body_reader *decoder, struct cursor *section)
{
	int part = decoder->interval.reading.nr_parts - 1;
	struct set *set;

	if (decoder->nr_sets == BODY_MAX_SETS) {
		cursor_spoil(section);
		return;
	}
	set = &decoder->sets[decoder->nr_sets++];
	*set = (struct set){ .nr_events = (int)cursor_number(section, TALLY_MAX_EVENTS) };
	for (int i = 0; i < set->nr_events; i++) {
		uint64_t event = cursor_number(section, decoder->header->nr_events[part]);

		set->event[i] = event ? decoder->header->event[part][event - 1] : -1;
	}
}

static void get_tally(struct body_reader *decoder, struct cursor *section, struct tally *tally)
{
	uint64_t head = cursor_number(section, UINT64_MAX), products = head & 3;
	const struct set *set;

	if (head >> 2 >= decoder->nr_sets || products > PRODUCTS_OF_SUMS) {
		cursor_spoil(section);
		return;
	}
	set = &decoder->sets[head >> 2];
	tally->nr_events = set->nr_events;
	memcpy(tally->event, set->event, sizeof(set->event));
	tally->slices = get_count(section);
	tally->weight = get_count(section);
	for (int i = 0; i < set->nr_events; i++)
		tally->sum[i] = get_count(section);
	tally->products = NULL;
	if (products != PRODUCTS_NONE)
		tally->products = take(decoder, TALLY_PRODUCTS(set->nr_events) * sizeof(double));
	if (products == PRODUCTS_OF_SUMS)
		tally_multiply_sums(tally);
	for (int i = 0; products == PRODUCTS_STORED && i < TALLY_PRODUCTS(set->nr_events); i++)
		tally->products[i] = cursor_float(section);
}

/* The format has a CPU or a name, and a process's pid only at the end of its name. */
static struct scope get_identity(struct body_reader *decoder, struct cursor *section)
{
	int cpu = (int)cursor_number(section, CPUSET_MAX) - 1;
	char *name = get_text(decoder, section);

	if (!name)
		return cpu >= 0 ? CPU_SCOPE(cpu) : TOTAL_SCOPE;
	if (cpu >= 0)
		cursor_spoil(section);
	if (!strcmp(name, SCOPE_OTHER_NAME))
		return OTHER_SCOPE;
	if (decoder->counts->keys != KEYS_PROCESS)
		return (struct scope){ SCOPE_CGROUP, .name = name };
	return (struct scope){ SCOPE_PROCESS, (int)strtol(basename(name), NULL, 10), .name = name };
}

static void get_names(struct body_reader *decoder, struct cursor *section,
		      struct container_names *names)
{
	names->pod_namespace = get_text(decoder, section);
	names->pod = get_text(decoder, section);
	names->container = get_text(decoder, section);
	if (!names->pod_namespace || !names->pod)
		names->pod_namespace = names->pod = NULL;
}

static void get_scope(struct body_reader *decoder, struct cursor *section)
{
	struct scope_counts **scopes = &decoder->scopes[decoder->interval.reading.nr_parts - 1];
	struct scope of = get_identity(decoder, section);
	struct scope_counts *scope;

	decoder->scope = NULL;
	if (of.name && decoder->skip_names)
		return;
	decoder->scope = scope = APPEND(*scopes, decoder->counts->nr_scopes);
	decoder->counts->scopes = *scopes;
	scope->of = of;
	scope->seconds = get_count(section) / 1e9;
	scope->weight = get_count(section);
	scope->dropped = get_count(section);
	scope->nr_tallies = cursor_number(section, BODY_MAX_SETS - 1);
	decoder->nr_tallies += scope->nr_tallies;
	if (decoder->nr_tallies > BODY_MAX_TALLIES || decoder->counts->nr_scopes > BODY_MAX_SCOPES)
		cursor_spoil(section);
	scope->tallies = take(decoder, scope->nr_tallies * sizeof(*scope->tallies));
	for (size_t i = 0; i < scope->nr_tallies && !section->bad; i++)
		get_tally(decoder, section, &scope->tallies[i]);
	if (scope->of.name && section->at < section->end)
		scope->of.born = cursor_number(section, UINT64_MAX);
	if (scope->of.kind == SCOPE_CGROUP && section->at < section->end)
		get_names(decoder, section, &scope->names);
}

static void get_spreads(struct scope_counts *scope, struct cursor *section)
{
	for (size_t i = 0; scope && i < scope->nr_tallies && !section->bad; i++)
		if (scope->tallies[i].products)
			spread_get(section, &scope->tallies[i]);
}

static void get_estimated(struct scope_counts *scope, struct cursor *section)
{
	if (!scope)
		return;
	scope->estimated = get_count(section);
	scope->samples = get_count(section);
}

static void get_traffic(struct counts *counts, struct cursor *section)
{
	struct socket_traffic traffic = { .socket = (int)cursor_number(section, CPUSET_MAX - 1) };

	traffic.seconds = get_count(section) / 1e9;
	traffic.covered = fmin(get_count(section) / 1e9, traffic.seconds);
	traffic.bytes = get_count(section);
	traffic.written =
		section->at < section->end ? fmin(get_count(section), traffic.bytes) : NAN;
	if (counts && traffic.seconds > 0)
		traffic_add_socket(&counts->traffic, &traffic);
}

/* Notes are printed as our own words, so one from a file must not hold escape sequences. */
static void get_note(struct body_reader *decoder, struct cursor *section)
{
	char *note = get_text(decoder, section), *safe;
	struct counts *counts = decoder->counts;

	if (!note || counts->notes.nr == BODY_MAX_NOTES)
		return;
	safe = escape_ascii(note);
	counts->notes.at[counts->notes.nr++] =
		memcpy(take(decoder, strlen(safe) + 1), safe, strlen(safe) + 1);
	free(safe);
}

static void get_run(struct body_reader *decoder, struct cursor *section)
{
	decoder->run.elapsed_ns = cursor_number(section, TIME_MAX);
	decoder->run.user_ns = cursor_number(section, TIME_MAX);
	decoder->run.system_ns = cursor_number(section, TIME_MAX);
	decoder->run.status = (int)cursor_number(section, MAX_STATUS);
	decoder->interval.run = &decoder->run;
}

static void get_rusage(struct run *run, struct cursor *section)
{
	run->voluntary_switches = cursor_number(section, UINT64_MAX);
	run->involuntary_switches = cursor_number(section, UINT64_MAX);
	run->minor_faults = cursor_number(section, UINT64_MAX);
	run->major_faults = cursor_number(section, UINT64_MAX);
	run->has_counts = true;
}

/* Sections that are not known are passed over, and so are the fields that end one that is. */
static void get_section(struct body_reader *decoder, uint64_t tag, struct cursor *section)
{
	if (tag == SECTION_RUN)
		get_run(decoder, section);
	else if (tag == SECTION_RUSAGE)
		get_rusage(&decoder->run, section);
	else if (tag == SECTION_OPERATIONS)
		decoder->run.operations = cursor_number(section, RUN_MAX_OPERATIONS);
	else if (tag == SECTION_JOINED)
		decoder->interval.joined = true;
	else if (tag == SECTION_SPREADS)
		get_spreads(decoder->scope, section);
	else if (tag == SECTION_ESTIMATED)
		get_estimated(decoder->scope, section);
	else if (tag == SECTION_TRAFFIC)
		get_traffic(decoder->counts, section);
	else if (tag == SECTION_PART)
		get_part(decoder, section);
	else if (tag <= SECTION_RUN && (!tag || !decoder->counts))
		cursor_spoil(section);
	else if (tag == SECTION_SET)
		get_set(decoder, section);
	else if (tag == SECTION_SCOPE)
		get_scope(decoder, section);
	else if (tag == SECTION_NOTE)
		get_note(decoder, section);
}

const struct interval *body_decode(struct body_reader *decoder,
				   const struct recording_header *header, struct span span,
				   const struct bytes *body)
{
	struct cursor cursor = { body->at, body->at + body->size, false };

	decoder->header = header;
	decoder->interval = (struct interval){ .span = span, .description = header->json };
	decoder->counts = NULL;
	decoder->scope = NULL;
	decoder->run = (struct run){ 0 };
	decoder->nr_tallies = decoder->chunks_used = decoder->left = 0;
	while (cursor.at < cursor.end) {
		uint64_t tag = cursor_number(&cursor, UINT64_MAX);
		struct cursor section = cursor_sized(&cursor);

		get_section(decoder, tag, &section);
		if (section.bad)
			return NULL;
	}
	return decoder->interval.reading.nr_parts == header->blank.nr_parts ? &decoder->interval :
									      NULL;
}
