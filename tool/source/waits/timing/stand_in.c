// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel emulates a few kinds of probed instruction, and single-steps the rest, which takes a
 * second trap within the measured time. So a stand-in begins with an instruction of the same kind.
 */
#include "source/waits/timing/stand_in.h"

#include <link.h>
#include <string.h>

#include "util/alloc.h"

/* Each has a nop and then its return at NAME_end. */
#define STAND_IN(name, instructions)                                                              \
	extern const char name[] __attribute__((visibility("hidden"))),                           \
		name##_end[] __attribute__((visibility("hidden")));                               \
	__asm__(".pushsection .text\n.balign 16\n.globl " #name ", " #name "_end\n.hidden " #name \
		", " #name "_end\n" #name ":\n" instructions "\n" #name                           \
		"_end:\nnop\nret\n.popsection")

struct kind {
	const char *code, *end;
	uint8_t mask[PROBED_BYTES]; /* the bits of its start in which a function must be like it */
};

#define KIND(name, ...)             \
	{                           \
		name, name##_end,   \
		{                   \
			__VA_ARGS__ \
		}                   \
	}

#ifdef __aarch64__
#define NOP_SIZE 4
STAND_IN(stand_in_nop, "nop");
STAND_IN(stand_in_push, "stp x29, x30, [sp, #-16]!\nldp x29, x30, [sp], #16");
STAND_IN(stand_in_other, "mov x9, x9");

static const struct kind kinds[] = {
	KIND(stand_in_nop, 0xff, 0xff, 0xff, 0xff),
	KIND(stand_in_push, 0xff, 0x7f, 0xc0, 0xff),
	KIND(stand_in_other, 0),
};
#else
#define NOP_SIZE 1
STAND_IN(stand_in_nop, "nop");
STAND_IN(stand_in_long_nop, ".byte 0x0f, 0x1f, 0x44, 0, 0");
STAND_IN(stand_in_push, "push %rbx\npop %rbx");
STAND_IN(stand_in_long_push, "push %r12\npop %r12");
STAND_IN(stand_in_jump, ".byte 0xe9, 0, 0, 0, 0");
STAND_IN(stand_in_landing, ".byte 0xf3, 0x0f, 0x1e, 0xfa");
STAND_IN(stand_in_other, "mov %rax, %rax");

static const struct kind kinds[] = {
	KIND(stand_in_nop, 0xff),  KIND(stand_in_long_nop, 0xff, 0xff),
	KIND(stand_in_push, 0xf8), KIND(stand_in_long_push, 0xff, 0xf8),
	KIND(stand_in_jump, 0xfd), KIND(stand_in_landing, 0xff, 0xff, 0xff, 0xff),
	KIND(stand_in_other, 0),
};
#endif

STAND_IN(stand_in_unused, "nop");

static bool is_like(const struct kind *kind, const uint8_t *bytes)
{
	for (int i = 0; i < PROBED_BYTES && kind->mask[i]; i++)
		if ((kind->code[i] ^ bytes[i]) & kind->mask[i])
			return false;
	return true;
}

/* Turns the address at @context into an offset in the program, which is the first object. */
static int find_offset(struct dl_phdr_info *program, size_t size __attribute__((unused)),
		       void *context)
{
	uint64_t *place = context, address = *place - program->dlpi_addr;

	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*place = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

struct stand_in stand_in_for(const struct call_request *request)
{
	const struct kind *kind = kinds;
	struct stand_in stand_in;

	while (!is_like(kind, request->first_instruction))
		kind++;
	stand_in = (struct stand_in){ (void (*)(void))(uintptr_t)kind->code,
				      .begin = (uintptr_t)kind->code };
	dl_iterate_phdr(find_offset, &stand_in.begin);
	stand_in.end = stand_in.begin + (kind->end - kind->code) +
		       (request->ending == END_AT_EXITS ? NOP_SIZE : 0);
	return stand_in;
}

uint64_t stand_in_decoy(void)
{
	uint64_t place = (uintptr_t)stand_in_unused;

	dl_iterate_phdr(find_offset, &place);
	return place;
}
