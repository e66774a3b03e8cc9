// SPDX-License-Identifier: GPL-2.0
/* A file has its description in sections, and a pipe in records ahead of the kernel's. */
#include "source/perfdata/description.h"

#include <errno.h>

#include "util/alloc.h"

#define LARGEST_FEATURE ((size_t)64 << 20)
#define LARGEST_ATTR 4096

#define UPDATE_NAME 2
#define AUXTRACE_INTEL_PT 1
#define AUXTRACE_ARM_SPE 4
#define SPE_FIRST_INFO_WORDS 2
#define SPE_WORDS_BEFORE_MIDR 3

void description_init(struct description *description)
{
	*description = (struct description){
		.arch = ARCH_HOST, .ibs_pmu = NO_PMU, .spe_pmu = NO_PMU, .trace_pmu = NO_PMU
	};
	programs_init(&description->programs);
}

void description_free(struct description *description)
{
	file_events_free(&description->events);
	programs_free(&description->programs);
	free(description->places);
}

/* Each attribute is followed by the place of its ids. */
static bool read_events(struct description *description, const struct input *input)
{
	const struct file_header *header = &input->header;
	size_t attr_size = header->attr_size - sizeof(struct file_section);

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > LARGEST_ATTR)
		return false;
	for (uint64_t i = 0; i < header->attrs.size / header->attr_size && !description->too_large;
	     i++) {
		struct file_section place = { header->attrs.offset + i * header->attr_size,
					      header->attr_size };
		AUTO_FREE char *attr = input_section(input, place, SIZE_MAX);
		AUTO_FREE char *ids = NULL;

		if (!attr)
			return false;
		memcpy(&place, attr + attr_size, sizeof(place));
		ids = input_section(input, place, (FILE_MAX_IDS + 1) * sizeof(uint64_t));
		if (!ids)
			return false;
		description->too_large =
			!file_events_add(&description->events, cursor_of(attr, attr_size),
					 cursor_of(ids, place.size));
	}
	return true;
}

static bool read_feature(struct description *description, const struct input *input,
			 uint64_t feature, struct file_section entry)
{
	AUTO_FREE struct file_section *place = input_section(input, entry, SIZE_MAX);
	AUTO_FREE char *bytes = place ? input_section(input, *place, LARGEST_FEATURE) : NULL;

	return bytes &&
	       description_add_feature(description, feature, cursor_of(bytes, place->size));
}

int description_read(struct description *description, const struct input *input, struct error *err)
{
	struct file_section entry = { input->end, sizeof(entry) };

	if (input->is_pipe)
		return 0;
	if (!read_events(description, input)) {
		fail(err, EINVAL, "%.300s is cut short, or damaged, within its list of events",
		     input->name);
		return remedy(err, "Copy it again, in binary mode, or record it again.");
	}
	for (uint64_t feature = 0; !input->unfinished && feature < FEATURE_WORDS * 64ULL;
	     feature++) {
		if (!(input->header.features[feature / 64] >> feature % 64 & 1))
			continue;
		if (description_wants_feature(feature))
			description->lacks_features |=
				!read_feature(description, input, feature, entry);
		entry.offset += entry.size;
	}
	return 0;
}

static void take_attr(struct description *description, struct cursor body)
{
	struct cursor attr = body;
	uint32_t size = cursor_u64(&attr) >> 32 ?: PERF_ATTR_SIZE_VER0;
	const void *bytes = cursor_take(&body, size, 1);

	if (bytes)
		description->too_large |=
			!file_events_add(&description->events, cursor_of(bytes, size), body);
}

static void take_update(struct description *description, struct cursor body)
{
	bool is_name = cursor_u64(&body) == UPDATE_NAME;
	struct file_event *event = file_events_find(&description->events, cursor_u64(&body));

	if (is_name && event)
		file_event_rename(event, cursor_string(&body));
}

/* Each trace's own words start with its PMU, but for SPE's second layout, which has a version. */
static void take_trace_info(struct description *description, struct cursor body)
{
	uint32_t kind = (uint32_t)cursor_u64(&body);
	uint64_t header_words;

	if (kind == AUXTRACE_INTEL_PT) {
		for (int i = 0; i < PT_INFO_WORDS; i++)
			description->pt_info[i] = cursor_u64(&body);
		description->trace_pmu = (uint32_t)description->pt_info[0];
		description->has_pt = true;
		return;
	}
	if (kind != AUXTRACE_ARM_SPE) {
		if (description->trace_pmu == NO_PMU)
			description->trace_pmu = (uint32_t)cursor_u64(&body);
		return;
	}
	description->arch = ARCH_ARM64;
	if (cursor_left(&body) > SPE_FIRST_INFO_WORDS * sizeof(uint64_t)) {
		struct cursor cpus = body;

		cursor_u64(&body);
		header_words = cursor_u64(&body);
		cursor_take(&cpus, header_words, sizeof(uint64_t));
		cursor_take(&cpus, SPE_WORDS_BEFORE_MIDR, sizeof(uint64_t));
		description_set_midr(description, cursor_u64(&cpus));
	}
	description->spe_pmu = (uint32_t)cursor_u64(&body);
}

static void take_timer_scale(struct timer_scale *scale, struct cursor body)
{
	scale->shift = cursor_u64(&body);
	scale->mult = cursor_u64(&body);
	scale->zero = cursor_u64(&body);
	scale->cycles = cursor_u64(&body);
	scale->mask = cursor_u64(&body);
	cursor_fixed(&body, 1);
	if (!cursor_fixed(&body, 1)) /* cap_user_time_short */
		scale->mask = 0;
}

void description_update(struct description *description, const struct perf_event_header *header)
{
	struct cursor body = record_body(header);
	uint64_t feature;

	switch (header->type) {
	case PERF_RECORD_HEADER_ATTR:
		take_attr(description, body);
		break;
	case PERF_RECORD_HEADER_FEATURE:
		feature = cursor_u64(&body);
		description->lacks_features |= !description_add_feature(description, feature, body);
		break;
	case PERF_RECORD_HEADER_BUILD_ID:
		programs_add_build_ids(&description->programs, cursor_of(header, header->size));
		break;
	case PERF_RECORD_EVENT_UPDATE:
		take_update(description, body);
		break;
	case PERF_RECORD_AUXTRACE_INFO:
		take_trace_info(description, body);
		break;
	case PERF_RECORD_TIME_CONV:
		take_timer_scale(&description->scale, body);
		break;
	default:
		break;
	}
}
