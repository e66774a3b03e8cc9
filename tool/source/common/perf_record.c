// SPDX-License-Identifier: GPL-2.0
/* Parses perf records, never reading past their end. */
#include "source/common/perf_record.h"

#include <asm/perf_regs.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#ifdef __aarch64__
#define HAS_LINK_REGISTER true
#define USER_REGISTERS                                                                        \
	(1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP | \
	 1ULL << PERF_REG_ARM64_PC)
#else
#define HAS_LINK_REGISTER false
#define USER_REGISTERS (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
#endif

void record_ask_for_callers(struct perf_event_attr *attr, int depth, unsigned int stack_bytes)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* 0 stands for the kernel's own limit. */
	attr->sample_max_stack = depth < RECORD_MAX_CALLERS ? depth + 1 : 0;
	if (!stack_bytes)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = USER_REGISTERS;
	attr->sample_stack_user = stack_bytes;
}

struct cursor {
	const char *at, *end;
	bool overrun;
};

static struct cursor body_of(const struct perf_event_header *header)
{
	return (struct cursor){ (const char *)(header + 1), (const char *)header + header->size,
				false };
}

static const void *take(struct cursor *cursor, uint64_t count, size_t size)
{
	const char *at = cursor->at;

	if (cursor->overrun || count > (size_t)(cursor->end - at) / size) {
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += count * size;
	return at;
}

static uint64_t take64(struct cursor *cursor)
{
	const uint64_t *at = take(cursor, 1, sizeof(*at));

	return at ? *at : 0;
}

static uint32_t take32(struct cursor *cursor)
{
	const uint32_t *at = take(cursor, 1, sizeof(*at));

	return at ? *at : 0;
}

static const char *take_string(struct cursor *cursor)
{
	return take(cursor, strnlen(cursor->at, cursor->end - cursor->at) + 1, 1);
}

/* A word from the start of a sample, or from the end of any other record. */
static uint64_t common_word(const struct perf_event_header *header, size_t in_sample,
			    size_t from_end)
{
	const uint64_t *words = (const uint64_t *)(header + 1);
	size_t nr = (header->size - sizeof(*header)) / sizeof(*words);
	size_t at = header->type == PERF_RECORD_SAMPLE ? in_sample : nr - from_end;

	return at < nr ? words[at] : 0;
}

uint64_t record_time(const struct perf_event_header *header)
{
	return common_word(header, 3, 3);
}

uint64_t record_event_id(const struct perf_event_header *header)
{
	return common_word(header, 0, 1);
}

/*
 * The chain starts where the interrupt arrived, which for a precise sample is a little after the
 * instruction, and at times on the other side of a system call.
 */
static void take_callers(struct cursor *cursor, struct sample *sample)
{
	uint64_t nr = take64(cursor);
	const uint64_t *chain = take(cursor, nr, sizeof(*chain));
	bool in_kernel = is_kernel_address(sample->ip), interrupted = true;

	for (size_t i = 0; chain && i < nr && sample->nr_callers < RECORD_MAX_CALLERS; i++) {
		bool same_side = is_kernel_address(chain[i]) == in_kernel;

		if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX) {
			interrupted = true;
			continue;
		}
		if (interrupted && !is_kernel_address(chain[i]))
			sample->user.interrupted = chain[i];
		if (chain[i] && (same_side ? !interrupted : in_kernel))
			sample->callers[sample->nr_callers++] = chain[i] - !interrupted;
		interrupted = false;
	}
}

/* The registers come in the order of their numbers. A 32-bit process's stack is left out. */
static void take_user_stack(struct cursor *cursor, struct user_stack *user)
{
	uint64_t abi = take64(cursor), room, filled;

	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		user->fp = take64(cursor);
		user->lr = HAS_LINK_REGISTER ? take64(cursor) : 0;
		user->sp = take64(cursor);
		user->ip = take64(cursor);
	}
	room = take64(cursor);
	user->bytes = take(cursor, room, 1);
	filled = room ? take64(cursor) : 0;
	user->size = abi == PERF_SAMPLE_REGS_ABI_64 && filled <= room ? filled : 0;
}

static void take_task(struct cursor *cursor, struct record *record)
{
	record->pid = take32(cursor);
	record->tid = take32(cursor);
}

static void take_sample(struct cursor *cursor, uint64_t fields, struct record *record)
{
	struct sample *sample = &record->sample;

	take64(cursor); /* the event's id */
	sample->ip = take64(cursor);
	take_task(cursor, record);
	take64(cursor); /* the time */
	sample->address = fields & PERF_SAMPLE_ADDR ? take64(cursor) : 0;
	sample->cpu = take32(cursor);
	take32(cursor);
	sample->period = fields & PERF_SAMPLE_PERIOD ? take64(cursor) : 0;
	sample->nr_callers = 0;
	sample->user = (struct user_stack){ 0 };
	if (fields & PERF_SAMPLE_CALLCHAIN)
		take_callers(cursor, sample);
	sample->raw_size = fields & PERF_SAMPLE_RAW ? take32(cursor) : 0;
	sample->raw = take(cursor, sample->raw_size, 1);
	sample->nr_branches = fields & PERF_SAMPLE_BRANCH_STACK ? take64(cursor) : 0;
	sample->branches = take(cursor, sample->nr_branches, sizeof(*sample->branches));
	if (fields & PERF_SAMPLE_STACK_USER)
		take_user_stack(cursor, &sample->user);
	sample->latency = fields & PERF_SAMPLE_WEIGHT ? take64(cursor) : 0;
	sample->missed = fields & PERF_SAMPLE_DATA_SRC &&
			 take64(cursor) >> PERF_MEM_LVL_SHIFT & PERF_MEM_LVL_MISS;
}

static void take_map(struct cursor *cursor, struct record *record)
{
	struct map *map = &record->map;
	uint32_t major;

	take_task(cursor, record);
	map->start = take64(cursor);
	map->end = map->start + take64(cursor);
	map->offset = take64(cursor);
	major = take32(cursor);
	map->device = makedev(major, take32(cursor));
	map->inode = take64(cursor);
	take64(cursor); /* the inode's generation */
	map->executable = take32(cursor) & PROT_EXEC;
	map->shared = take32(cursor) & MAP_SHARED;
	map->path = take_string(cursor);
}

bool record_parse(const struct perf_event_header *header, uint64_t fields, struct record *record)
{
	struct cursor cursor = body_of(header);

	record->time = record_time(header);
	record->pid = record->tid = 0;
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		record->kind = RECORD_SAMPLE;
		record->sample.exact = header->misc & PERF_RECORD_MISC_EXACT_IP;
		take_sample(&cursor, fields, record);
		break;
	case PERF_RECORD_MMAP2:
		record->kind = RECORD_MAP;
		take_map(&cursor, record);
		break;
	case PERF_RECORD_COMM:
		record->kind =
			header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
		take_task(&cursor, record);
		record->name = take_string(&cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = header->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		record->pid = take32(&cursor);
		record->parent = take32(&cursor);
		record->tid = take32(&cursor);
		break;
	case PERF_RECORD_LOST:
		take64(&cursor); /* an event's id */
				 /* fall through */
	case PERF_RECORD_LOST_SAMPLES:
		record->kind = RECORD_LOST;
		record->lost = take64(&cursor);
		break;
	case PERF_RECORD_THROTTLE:
		record->kind = RECORD_THROTTLE;
		break;
	default:
		return false;
	}
	return !cursor.overrun;
}
