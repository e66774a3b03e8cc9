// SPDX-License-Identifier: GPL-2.0
/* Parses a sample with any set of fields, as far as its data source. */
#include "source/common/perf_record.h"

/* These are newer than some of the kernel headers that the tool is built with. */
#define SAMPLE_WEIGHT_STRUCT (1ULL << 24)
#define FORMAT_LOST (1ULL << 4)
#define BRANCH_COUNTERS (1ULL << 19)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define NO_REGISTER 64
#define UPPER_HALF 0xffffffff00000000ULL
#define NO_ADDRESS_SPACE (-1)

/* perf's numbers for the registers that unwinding needs. */
static const struct registers {
	unsigned int fp, lr, sp, ip;
} registers_of[] = {
	[ARCH_X86_64] = { 6, NO_REGISTER, 7, 8 },
	[ARCH_ARM64] = { 29, 30, 31, 32 },
	[ARCH_OTHER_64] = { NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER },
	[ARCH_OTHER_32] = { NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER },
};

static uint64_t register_bit(unsigned int number)
{
	return number == NO_REGISTER ? 0 : 1ULL << number;
}

void record_ask_for_callers(struct perf_event_attr *attr, int depth, unsigned int stack_bytes)
{
	const struct registers *own = &registers_of[ARCH_HOST];

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* 0 stands for the kernel's own limit. */
	attr->sample_max_stack = depth < RECORD_MAX_CALLERS ? depth + 1 : 0;
	if (!stack_bytes)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = register_bit(own->fp) | register_bit(own->lr) |
				 register_bit(own->sp) | register_bit(own->ip);
	attr->sample_stack_user = stack_bytes;
}

static uint64_t take_if(struct cursor *cursor, bool present, uint64_t otherwise)
{
	return present ? cursor_u64(cursor) : otherwise;
}

static void skip_counts(struct cursor *cursor, uint64_t format)
{
	uint64_t nr = take_if(cursor, format & PERF_FORMAT_GROUP, 1);

	take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED, 0);
	take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING, 0);
	cursor_take(cursor, nr,
		    (1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST)) * sizeof(nr));
}

/*
 * The chain starts where the interrupt arrived, which for a precise sample is a little after the
 * instruction, and at times on the other side of a system call.
 */
static void take_callers(struct cursor *cursor, enum record_arch arch, struct sample *sample)
{
	uint64_t nr = cursor_u64(cursor), upper = 0;
	const uint64_t *chain = cursor_take(cursor, nr, sizeof(*chain));
	bool in_kernel = is_kernel_address(sample->ip), interrupted = true;

	for (size_t i = 0; chain && i < nr && sample->nr_callers < RECORD_MAX_CALLERS; i++) {
		uint64_t address = chain[i] | upper;
		bool same_side = is_kernel_address(address) == in_kernel;

		if (chain[i] == CONTEXT_USER_DEFERRED)
			return;
		if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX) {
			upper = arch == ARCH_OTHER_32 && chain[i] == (uint64_t)PERF_CONTEXT_KERNEL ?
					UPPER_HALF :
					0;
			interrupted = true;
			continue;
		}
		if (interrupted && !is_kernel_address(address))
			sample->user.interrupted = address;
		if (address && (same_side ? !interrupted : in_kernel))
			sample->callers[sample->nr_callers++] = address - !interrupted;
		interrupted = false;
	}
}

/* With "--call-graph lbr", the records are the calls that have not returned. */
static void take_branches(struct cursor *cursor, uint64_t type, struct sample *sample)
{
	uint64_t nr = cursor_u64(cursor);

	take_if(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
	sample->branches = cursor_take(cursor, nr, sizeof(*sample->branches));
	cursor_take(cursor, type & BRANCH_COUNTERS ? nr : 0, sizeof(nr));
	if (cursor->bad)
		return;
	if (!(type & PERF_SAMPLE_BRANCH_CALL_STACK)) {
		sample->nr_branches = nr;
		return;
	}
	while (sample->nr_callers && !is_kernel_address(sample->callers[sample->nr_callers - 1]) &&
	       sample->callers[sample->nr_callers - 1] != sample->user.interrupted)
		sample->nr_callers--;
	for (size_t i = 0; i < nr && sample->nr_callers < RECORD_MAX_CALLERS; i++)
		sample->callers[sample->nr_callers++] = sample->branches[i].from;
}

/* The registers come in the order of their numbers. */
static uint64_t register_at(const uint64_t *values, uint64_t mask, unsigned int number)
{
	uint64_t bit = register_bit(number);

	return values && mask & bit ? values[__builtin_popcountll(mask & (bit - 1))] : 0;
}

/* A 32-bit process's stack is left out. */
static void take_user_state(struct cursor *cursor, const struct perf_event_attr *attr,
			    const struct registers *numbers, struct user_stack *user)
{
	uint64_t abi = take_if(cursor, attr->sample_type & PERF_SAMPLE_REGS_USER, 0);
	uint64_t mask = abi ? attr->sample_regs_user : 0, room, filled;
	const uint64_t *values = cursor_take(cursor, __builtin_popcountll(mask), sizeof(*values));

	user->fp = register_at(values, mask, numbers->fp);
	user->lr = register_at(values, mask, numbers->lr);
	user->sp = register_at(values, mask, numbers->sp);
	user->ip = register_at(values, mask, numbers->ip);
	room = take_if(cursor, attr->sample_type & PERF_SAMPLE_STACK_USER, 0);
	user->bytes = cursor_take(cursor, room, 1);
	filled = take_if(cursor, room, 0);
	user->size = abi == PERF_SAMPLE_REGS_ABI_64 && user->sp && filled <= room ? filled : 0;
}

static void take_fixed_fields(struct cursor *cursor, const struct perf_event_attr *attr,
			      struct record *record)
{
	struct sample *sample = &record->sample;
	uint64_t fields = attr->sample_type, task;

	take_if(cursor, fields & PERF_SAMPLE_IDENTIFIER, 0);
	sample->ip = take_if(cursor, fields & PERF_SAMPLE_IP, 0);
	task = take_if(cursor, fields & PERF_SAMPLE_TID, (uint64_t)NO_ADDRESS_SPACE);
	record->pid = (pid_t)task;
	record->tid = (pid_t)(task >> 32);
	take_if(cursor, fields & PERF_SAMPLE_TIME, 0);
	sample->address = take_if(cursor, fields & PERF_SAMPLE_ADDR, 0);
	take_if(cursor, fields & PERF_SAMPLE_ID, 0);
	take_if(cursor, fields & PERF_SAMPLE_STREAM_ID, 0);
	sample->cpu = (int)take_if(cursor, fields & PERF_SAMPLE_CPU, (uint64_t)NO_CPU);
	sample->period =
		take_if(cursor, fields & PERF_SAMPLE_PERIOD, attr->freq ? 1 : attr->sample_period);
}

/* A guest's addresses mean nothing in this kernel, or in the process that runs it. */
static void leave_unnamed(struct record *record)
{
	record->pid = NO_ADDRESS_SPACE;
	record->sample.ip &= ~UPPER_HALF;
	record->sample.address = 0;
	record->sample.nr_callers = 0;
	record->sample.nr_branches = 0;
	record->sample.user.size = 0;
}

void record_take_sample(struct cursor *cursor, uint16_t misc, const struct perf_event_attr *attr,
			enum record_arch arch, struct record *record)
{
	struct sample *sample = &record->sample;
	int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint64_t fields = attr->sample_type;

	sample_clear(sample);
	sample->exact = misc & PERF_RECORD_MISC_EXACT_IP;
	take_fixed_fields(cursor, attr, record);
	if (arch == ARCH_OTHER_32 && mode == PERF_RECORD_MISC_KERNEL)
		sample->ip |= UPPER_HALF;
	if (fields & PERF_SAMPLE_READ)
		skip_counts(cursor, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		take_callers(cursor, arch, sample);
	sample->raw_size = fields & PERF_SAMPLE_RAW ? cursor_u32(cursor) : 0;
	sample->raw = cursor_take(cursor, sample->raw_size, 1);
	if ((uintptr_t)cursor->at % sizeof(uint64_t))
		cursor_spoil(cursor);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		take_branches(cursor, attr->branch_sample_type, sample);
	take_user_state(cursor, attr, &registers_of[arch], &sample->user);
	sample->latency = take_if(cursor, fields & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), 0);
	if (fields & SAMPLE_WEIGHT_STRUCT)
		sample->latency &= ~UPPER_HALF;
	sample->data_source = take_if(cursor, fields & PERF_SAMPLE_DATA_SRC, 0);
	sample->missed = sample->data_source >> PERF_MEM_LVL_SHIFT & PERF_MEM_LVL_MISS;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		leave_unnamed(record);
}
