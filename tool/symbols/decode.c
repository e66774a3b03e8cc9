// SPDX-License-Identifier: GPL-2.0
/* x86 is printed in AT&T syntax, as objdump and perf print it. */
#include "symbols/decode.h"

#include <capstone.h>
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/error.h"

#define TEXT_OF(number) #number
#define SONAME(major) "libcapstone.so." TEXT_OF(major)
#define BIND(name) (decoder->name = dlsym(library, #name))

struct decoder {
	typeof(cs_open) *cs_open;
	typeof(cs_option) *cs_option;
	typeof(cs_disasm) *cs_disasm;
	typeof(cs_free) *cs_free;
	typeof(cs_close) *cs_close;
	csh handle;
	bool x86;
};

/* Only on demand: relocating its tables takes a sixth as long as a whole report. */
static bool load_capstone(struct decoder *decoder)
{
	void *library = dlopen(SONAME(CS_API_MAJOR), RTLD_NOW);

	if (library && BIND(cs_open) && BIND(cs_option) && BIND(cs_disasm) && BIND(cs_free) &&
	    BIND(cs_close))
		return true;
	notice("instructions cannot be decoded: %s. Install the capstone library.", dlerror());
	return false;
}

void decoder_preload(void)
{
	dlopen(SONAME(CS_API_MAJOR), RTLD_NOW);
}

struct decoder *decoder_new(int machine)
{
	struct decoder decoder = { .x86 = machine == EM_X86_64 || machine == EM_386 };
	cs_mode mode = machine == EM_X86_64 ? CS_MODE_64 :
		       machine == EM_386    ? CS_MODE_32 :
					      CS_MODE_ARM;
	struct decoder *kept;

	if ((!decoder.x86 && machine != EM_AARCH64) || !load_capstone(&decoder) ||
	    decoder.cs_open(decoder.x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, mode, &decoder.handle))
		return NULL;
	decoder.cs_option(decoder.handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (decoder.x86)
		decoder.cs_option(decoder.handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	kept = xcalloc(1, sizeof(*kept));
	*kept = decoder;
	return kept;
}

void decoder_free(struct decoder *decoder)
{
	if (decoder)
		decoder->cs_close(&decoder->handle);
	free(decoder);
}

/* By a list of our own, since capstone's marks for read and written operands are often wrong. */
static bool writes_back(unsigned int id, bool is_destination)
{
	static const unsigned int arithmetic[] = {
		X86_INS_ADC, X86_INS_ADD,     X86_INS_AND,	  X86_INS_BTC,	     X86_INS_BTR,
		X86_INS_BTS, X86_INS_CMPXCHG, X86_INS_CMPXCHG16B, X86_INS_CMPXCHG8B, X86_INS_DEC,
		X86_INS_INC, X86_INS_NEG,     X86_INS_NOT,	  X86_INS_OR,	     X86_INS_SBB,
		X86_INS_SUB, X86_INS_XADD,    X86_INS_XOR,
	};

	for (size_t i = 0; is_destination && i < ARRAY_SIZE(arithmetic); i++)
		if (id == arithmetic[i])
			return true;
	return id == X86_INS_XCHG;
}

static void describe_operand(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_x86 *x86 = &decoded->detail->x86;
	int nr = 0, at = 0;

	for (int i = 0; i < x86->op_count; i++) {
		if (x86->operands[i].type == X86_OP_MEM) {
			at = i;
			nr++;
		}
	}
	instruction->refers = nr == 1 && x86->operands[at].mem.base == X86_REG_RIP;
	if (instruction->refers)
		instruction->distance = decoded->size + x86->operands[at].mem.disp;
	if (nr != 1 || decoded->id == X86_INS_NOP || decoded->id == X86_INS_LEA)
		return;
	instruction->width = x86->operands[at].size;
	instruction->modifies = writes_back(decoded->id, at == x86->op_count - 1);
}

static bool is_in_group(const cs_insn *decoded, int group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

static void describe_flow(const cs_insn *decoded, struct instruction *instruction)
{
	static const unsigned int tests[] = { X86_INS_MOV, X86_INS_MOVZX, X86_INS_CMP, X86_INS_TEST,
					      X86_INS_AND, X86_INS_BT,	  X86_INS_NOP };
	const cs_x86_op *target = decoded->detail->x86.operands;

	instruction->goes_on = decoded->id != X86_INS_JMP && decoded->id != X86_INS_SYSCALL &&
			       !is_in_group(decoded, CS_GRP_CALL) &&
			       !is_in_group(decoded, CS_GRP_RET) &&
			       !is_in_group(decoded, CS_GRP_INT);
	instruction->jumps = is_in_group(decoded, CS_GRP_JUMP) && target->type == X86_OP_IMM;
	if (instruction->jumps)
		instruction->distance = (int64_t)(target->imm - decoded->address);
	instruction->jumps_indirectly = decoded->id == X86_INS_JMP && !instruction->jumps;
	instruction->returns = decoded->id == X86_INS_RET;
	instruction->pauses = decoded->id == X86_INS_PAUSE;
	instruction->only_tests = instruction->jumps;
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		instruction->only_tests |= decoded->id == tests[i];
}

bool decode(struct decoder *decoder, const void *bytes, size_t size, uint64_t address,
	    struct instruction *instruction)
{
	cs_insn *decoded;

	*instruction = (struct instruction){ 0 };
	if (!decoder || !size ||
	    !decoder->cs_disasm(decoder->handle, bytes, size, address, 1, &decoded))
		return false;
	instruction->length = decoded->size;
	snprintf(instruction->text, sizeof(instruction->text), "%s%s%s", decoded->mnemonic,
		 decoded->op_str[0] ? " " : "", decoded->op_str);
	if (decoder->x86) {
		describe_operand(decoded, instruction);
		describe_flow(decoded, instruction);
	}
	decoder->cs_free(decoded, 1);
	return true;
}
