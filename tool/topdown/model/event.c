// SPDX-License-Identifier: GPL-2.0
/* Turns an "event" statement and a name's modifiers into perf's raw encoding. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "topdown/model/data_files.h"
#include "util/alloc.h"

/* Fields of an x86 event select. */
#define UMASK_SHIFT 8
#define EDGE_SHIFT 18
#define ANY_THREAD_SHIFT 21
#define INVERT_SHIFT 23
#define CMASK_SHIFT 24

#define NR_METRIC_FIELDS 8

static bool whole_number(const char *text, uint64_t *number)
{
	unsigned long first, last;

	if (!text || !data_range(text, &first, &last) || first != last)
		return false;
	*number = first;
	return true;
}

static bool read_kind(struct model_event *event, const char *word)
{
	static const char *const names[] = {
		[MODEL_EVENT_GENERAL] = "general",
		[MODEL_EVENT_CYCLES] = "cycles",
		[MODEL_EVENT_INSTRUCTIONS] = "instructions",
		[MODEL_EVENT_REF_CYCLES] = "ref_cycles",
		[MODEL_EVENT_SLOTS] = "slots",
		[MODEL_EVENT_METRIC] = "metric",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(word, names[i])) {
			event->kind = i;
			return true;
		}
	}
	return false;
}

/* @list is "none", or such as "0,2-3". */
static bool read_counters(struct model_event *event, char *list)
{
	unsigned long first, last;
	uint32_t mask = 0;

	while (list && strcmp(list, "none") != 0) {
		if (!data_range(strsep(&list, ","), &first, &last) || last > 31)
			return false;
		while (first <= last)
			mask |= 1U << first++;
	}
	event->counters &= mask;
	return true;
}

static bool read_attribute(struct model_event *event, char *word)
{
	const char *counters = data_value(word, "counters");

	if (counters)
		return read_counters(event, word + (counters - word));
	if (whole_number(data_value(word, "offcore"), &event->config1))
		event->extra_reg = MODEL_EXTRA_OFFCORE;
	else if (whole_number(data_value(word, "frontend"), &event->config1))
		event->extra_reg = MODEL_EXTRA_FRONTEND;
	else if (whole_number(data_value(word, "load_latency"), &event->config1))
		event->extra_reg = MODEL_EXTRA_LOAD_LATENCY;
	else if (!strcmp(word, "precise"))
		event->precise = true;
	else
		return whole_number(data_value(word, "or"), &event->config_alt) ||
		       read_kind(event, word);
	return true;
}

static bool set_field(struct model_event *event, const char *text, int shift, uint64_t max)
{
	uint64_t value;

	if (!whole_number(text, &value) || value > max)
		return false;
	event->config = (event->config & ~(max << shift)) | value << shift;
	if (event->config_alt)
		event->config_alt = (event->config_alt & ~(max << shift)) | value << shift;
	return true;
}

static bool read_modifier(struct model_event *event, const char *word)
{
	if (!strcasecmp(word, "SUP"))
		return event->kernel_only = true;
	if (!strcasecmp(word, "USER"))
		return event->user_only = true;
	switch (*word) {
	case 'c':
		return set_field(event, word + 1, CMASK_SHIFT, 0xff);
	case 'e':
		return set_field(event, word + 1, EDGE_SHIFT, 1);
	case 'i':
		return set_field(event, word + 1, INVERT_SHIFT, 1);
	case 'u':
		return set_field(event, word + 1, UMASK_SHIFT, 0xff);
	default:
		return event->extra_reg == MODEL_EXTRA_OFFCORE &&
		       whole_number(data_value(word, "ocr_msr_val"), &event->config1);
	}
}

static int apply_modifiers(struct model_event *event, const char *modifiers, struct error *err)
{
	char word[DATA_MAX_WORD];

	while (*modifiers == ':') {
		int length = strcspn(++modifiers, ":");

		snprintf(word, sizeof(word), "%.*s", length, modifiers);
		if (!read_modifier(event, word))
			return fail(err, 0, "':%s' is not a modifier", word);
		event->kind = MODEL_EVENT_GENERAL;
		modifiers += length;
	}
	return 0;
}

int event_encode(struct model_event *event, const struct model_symbol *symbol,
		 const char *modifiers, int nr_counters, struct error *err)
{
	const char *text = symbol->encoding;
	char word[DATA_MAX_WORD];

	*event = (struct model_event){ .index = MODEL_NONE, .counters = (1U << nr_counters) - 1 };
	if (!data_word(&text, word) || !whole_number(word, &event->config))
		return fail(err, 0, "event %s has no encoding", symbol->name);
	while (data_word(&text, word))
		if (!read_attribute(event, word))
			return fail(err, 0, "event %s has a bad attribute '%s'", symbol->name,
				    word);
	if (apply_modifiers(event, modifiers, err))
		return -1;
	event->any_thread = event->config >> ANY_THREAD_SHIFT & 1;
	if (event->kind == MODEL_EVENT_METRIC)
		event->metric_field = (event->config >> UMASK_SHIFT) % NR_METRIC_FIELDS;
	return 0;
}

static bool same(const struct model_event *a, const struct model_event *b)
{
	return a->config == b->config && a->config1 == b->config1 && a->user_only == b->user_only &&
	       a->kernel_only == b->kernel_only;
}

int event_find(const struct model_event *events, int nr, const struct model_event *wanted)
{
	const struct model_event *event = events;

	while (event < events + nr && !same(event, wanted))
		event++;
	return event - events;
}
