/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The assembler's macros for the file that scripts/make-stubs writes. A stub jumps to its function
 * if that has an address. If not, import_first_call gets one, and keeps the arguments meanwhile.
 */
#ifndef UTIL_IMPORT_STUBS_H
#define UTIL_IMPORT_STUBS_H

#include "util/imports.h"

/* clang-format off */
#if defined(__x86_64__)

#define IMPORT_JUMP \
	"endbr64\n" \
	"mov import_addresses + 8 * \\index(%rip), %r11\n" \
	"test %r11, %r11\n" \
	"jz 1f\n" \
	"jmp *%r11\n" \
	"1: mov $\\index, %r11d\n" \
	"jmp import_first_call\n"

#define IMPORT_FIRST_CALL \
	".irp register, rax, rdi, rsi, rdx, rcx, r8, r9\n" \
	"push %\\register\n" \
	".endr\n" \
	"sub $128, %rsp\n" \
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" \
	"movups %xmm\\n, 16 * \\n(%rsp)\n" \
	".endr\n" \
	"mov %r11d, %edi\n" \
	"call import_bind\n" \
	"mov %rax, %r11\n" \
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" \
	"movups 16 * \\n(%rsp), %xmm\\n\n" \
	".endr\n" \
	"add $128, %rsp\n" \
	".irp register, r9, r8, rcx, rdx, rsi, rdi, rax\n" \
	"pop %\\register\n" \
	".endr\n" \
	"jmp *%r11\n"

#elif defined(__aarch64__)

/* Hint 34 is "bti c", which older assemblers do not know. */
#define IMPORT_JUMP \
	"hint 34\n" \
	"adrp x16, import_addresses + 8 * \\index\n" \
	"ldr x16, [x16, :lo12:import_addresses + 8 * \\index]\n" \
	"cbz x16, 1f\n" \
	"br x16\n" \
	"1: mov x17, \\index\n" \
	"b import_first_call\n"

#define IMPORT_FIRST_CALL \
	"stp x29, x30, [sp, -224]!\n" \
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" \
	"str x\\n, [sp, 16 + 8 * \\n]\n" \
	"str q\\n, [sp, 96 + 16 * \\n]\n" \
	".endr\n" \
	"str x8, [sp, 80]\n" \
	"mov x0, x17\n" \
	"bl import_bind\n" \
	"mov x16, x0\n" \
	"ldr x8, [sp, 80]\n" \
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" \
	"ldr x\\n, [sp, 16 + 8 * \\n]\n" \
	"ldr q\\n, [sp, 96 + 16 * \\n]\n" \
	".endr\n" \
	"ldp x29, x30, [sp], 224\n" \
	"br x16\n"

#endif

__asm__(".pushsection .text\n"
	".p2align 4\n"
	"import_first_call:\n"
	IMPORT_FIRST_CALL
	".popsection\n"
	".macro import_stub name, index\n"
	".pushsection .text\n"
	".globl \\name\n"
	".hidden \\name\n"
	".type \\name, %function\n"
	"\\name:\n"
	IMPORT_JUMP
	".size \\name, . - \\name\n"
	".popsection\n"
	".endm");
/* clang-format on */

#endif
