// SPDX-License-Identifier: GPL-2.0
/* Turns an interval into the body of its block. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "source/recording/body.h"
#include "source/recording/spread.h"
#include "util/alloc.h"

/*
 * Products take four times the room of the counts. Without them a tally stands as one slice, which
 * with its like from a few more intervals gives a sound error; a long interval has to stand alone.
 */
#define LONG_INTERVAL_S 300

struct encoder {
	struct bytes *body;
	struct bytes section;
	const struct tally **sets; /* the first tally of each */
	size_t nr_sets, last_set;
	enum products products;
	bool joined;
};

static uint64_t whole(double count)
{
	if (count >= 0x1p52)
		return count >= 0x1p64 ? UINT64_MAX : (uint64_t)count;
	return count > 0 ? (int64_t)(count + 0.5) : 0;
}

static void put_count(struct bytes *bytes, double count)
{
	bytes_put_number(bytes, whole(count));
}

static void end_section(struct encoder *encoder, enum section tag, struct bytes *section)
{
	bytes_put_number(encoder->body, tag);
	bytes_put_sized(encoder->body, section->at, section->size);
	section->size = 0;
}

static bool has_same_events(const struct tally *a, const struct tally *b)
{
	return a->nr_events == b->nr_events &&
	       !memcmp(a->event, b->event, a->nr_events * sizeof(a->event[0]));
}

/* Declares the set if it is new. CPUs mostly have theirs in the same order. */
static size_t set_of(struct encoder *encoder, const struct tally *tally)
{
	struct bytes section = { 0 };

	for (size_t i = 0; i < encoder->nr_sets; i++) {
		encoder->last_set = (encoder->last_set + 1) % encoder->nr_sets;
		if (has_same_events(encoder->sets[encoder->last_set], tally))
			return encoder->last_set;
	}
	bytes_put_number(&section, tally->nr_events);
	for (int i = 0; i < tally->nr_events; i++)
		bytes_put_number(&section, tally->event[i] + 1);
	end_section(encoder, SECTION_SET, &section);
	bytes_free(&section);
	*APPEND(encoder->sets, encoder->nr_sets) = tally;
	return encoder->last_set = encoder->nr_sets - 1;
}

enum products body_products(const struct interval *interval)
{
	if (interval->joined)
		return PRODUCTS_OF_SUMS;
	return interval->run || span_seconds(interval->span) >= LONG_INTERVAL_S ? PRODUCTS_STORED :
										  PRODUCTS_OF_SUMS;
}

static void put_tally(struct encoder *encoder, const struct tally *tally)
{
	enum products products = tally->products ? encoder->products : PRODUCTS_NONE;
	struct bytes *section = &encoder->section;

	bytes_put_number(section, set_of(encoder, tally) << 2 | products);
	put_count(section, tally->slices);
	put_count(section, tally->weight);
	for (int i = 0; i < tally->nr_events; i++)
		put_count(section, tally->sum[i]);
	for (int i = 0; products == PRODUCTS_STORED && i < TALLY_PRODUCTS(tally->nr_events); i++)
		bytes_put_float(section, (float)fmin(fmax(tally->products[i], 0), FLT_MAX));
}

static void put_text(struct bytes *section, const char *text)
{
	bytes_put_sized(section, text, text ? strnlen(text, BODY_MAX_TEXT) : 0);
}

static void put_scope(struct encoder *encoder, const struct scope_counts *scope)
{
	struct bytes *section = &encoder->section;

	bytes_put_number(section, scope_cpu(&scope->of) + 1);
	put_text(section, scope->of.name);
	put_count(section, scope->seconds * 1e9);
	put_count(section, scope->weight);
	put_count(section, scope->dropped);
	bytes_put_number(section, scope->nr_tallies);
	for (size_t i = 0; i < scope->nr_tallies; i++)
		put_tally(encoder, &scope->tallies[i]);
	if (scope->of.born || container_names_any(&scope->names))
		bytes_put_number(section, scope->of.born);
	if (container_names_any(&scope->names)) {
		put_text(section, scope->names.pod_namespace);
		put_text(section, scope->names.pod);
		put_text(section, scope->names.container);
	}
	end_section(encoder, SECTION_SCOPE, section);
	if (!(scope->estimated > 0 || scope->samples > 0))
		return;
	put_count(section, scope->estimated);
	put_count(section, scope->samples);
	end_section(encoder, SECTION_ESTIMATED, section);
}

static void put_spreads(struct encoder *encoder, const struct scope_counts *scope)
{
	for (size_t i = 0; i < scope->nr_tallies; i++) {
		struct tally stored = scope->tallies[i];

		stored.weight = (double)whole(stored.weight);
		for (int event = 0; event < stored.nr_events; event++)
			stored.sum[event] = (double)whole(stored.sum[event]);
		if (stored.products)
			spread_put(&encoder->section, &stored);
	}
	if (encoder->section.size)
		end_section(encoder, SECTION_SPREADS, &encoder->section);
}

static void put_traffic(struct encoder *encoder, const struct socket_traffic *traffic)
{
	struct bytes *section = &encoder->section;

	bytes_put_number(section, traffic->socket);
	put_count(section, traffic->seconds * 1e9);
	put_count(section, traffic->covered * 1e9);
	put_count(section, traffic->bytes);
	if (!isnan(traffic->written))
		put_count(section, traffic->written);
	end_section(encoder, SECTION_TRAFFIC, section);
}

static void put_part(struct encoder *encoder, const struct counts *counts)
{
	encoder->nr_sets = 0;
	put_count(&encoder->section, counts->seconds * 1e9);
	end_section(encoder, SECTION_PART, &encoder->section);
	for (size_t i = 0; i < counts->nr_scopes; i++) {
		put_scope(encoder, &counts->scopes[i]);
		if (encoder->joined)
			put_spreads(encoder, &counts->scopes[i]);
	}
	for (int i = 0; i < counts->traffic.nr; i++)
		put_traffic(encoder, &counts->traffic.at[i]);
	for (size_t i = 0; i < counts->notes.nr && i < BODY_MAX_NOTES; i++) {
		put_text(&encoder->section, counts->notes.at[i]);
		end_section(encoder, SECTION_NOTE, &encoder->section);
	}
}

static void put_run(struct encoder *encoder, const struct run *run)
{
	struct bytes *section = &encoder->section;

	bytes_put_number(section, run->elapsed_ns);
	bytes_put_number(section, run->user_ns);
	bytes_put_number(section, run->system_ns);
	bytes_put_number(section, run->status);
	end_section(encoder, SECTION_RUN, section);
	if (run->operations) {
		bytes_put_number(section, run->operations);
		end_section(encoder, SECTION_OPERATIONS, section);
	}
	if (!run->has_counts)
		return;
	bytes_put_number(section, run->voluntary_switches);
	bytes_put_number(section, run->involuntary_switches);
	bytes_put_number(section, run->minor_faults);
	bytes_put_number(section, run->major_faults);
	end_section(encoder, SECTION_RUSAGE, section);
}

bool body_fits(const struct interval *interval)
{
	size_t scopes = 0, tallies = 0;

	for (int part = 0; part < interval->reading.nr_parts; part++) {
		const struct counts *counts = &interval->reading.part[part];

		scopes += counts->nr_scopes;
		for (size_t i = 0; i < counts->nr_scopes; i++)
			tallies += counts->scopes[i].nr_tallies;
	}
	return scopes <= BODY_MAX_SCOPES && tallies <= BODY_MAX_TALLIES;
}

void body_encode(struct bytes *body, const struct interval *interval)
{
	struct encoder encoder = { .body = body,
				   .products = body_products(interval),
				   .joined = interval->joined };

	if (interval->joined)
		end_section(&encoder, SECTION_JOINED, &encoder.section);
	if (interval->run)
		put_run(&encoder, interval->run);
	for (int i = 0; i < interval->reading.nr_parts; i++)
		put_part(&encoder, &interval->reading.part[i]);
	bytes_free(&encoder.section);
	free(encoder.sets);
}
