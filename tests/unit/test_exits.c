// SPDX-License-Identifier: GPL-2.0
/* Finds the ways out of functions that are written out here, in this program's own file. */
#include "symbols/files.h"
#include "symbols/points/exits.h"
#include "unit.h"
#include "util/alloc.h"

#define FUNCTION(name, body)                                                         \
	__asm__(".text\n.type " name ", @function\n" name ":\n.cfi_startproc\n" body \
		"\n.cfi_endproc\n.size " name ", . - " name)
#define PUSH "push %rbx\n.cfi_adjust_cfa_offset 8\n"
#define POP "pop %rbx\n.cfi_adjust_cfa_offset -8\n"

/* A ret is 1 byte, a short jump and "test %edi, %edi" are 2, and "mov $N, %eax" is 5. */
FUNCTION("two_ways", "test %edi, %edi\njz 1f\nret\n1: mov $0xc3c3c3c3, %eax\nret");
FUNCTION("hands_on", "test %edi, %edi\njmp two_ways");
FUNCTION("may_hand_on", "test %edi, %edi\njz two_ways\nret");
FUNCTION("by_pointer", "jmp *8(%rdi)");
FUNCTION("switches", "add %rdx, %rax\njmp *%rax\nret");
FUNCTION("switches_in_frame", PUSH "jmp *%rax\n" POP "ret");
FUNCTION("with_cold", PUSH "jz with_cold.cold\n" POP "ret");
FUNCTION("with_cold.cold", "nop\nret");
FUNCTION("counts_down", "dec %edi\njnz counts_down\nret");
FUNCTION("overlapping", "jz 1f + 1\n1: mov $0xc3, %eax\nret");
FUNCTION("has_table", "lea 1f(%rip), %rax\nret\n1: .byte 0xc3, 0xc3");
FUNCTION("has_junk", "ret\n.byte 0x06");

static struct object own;
static struct names *names;

static struct point point_of(const char *name)
{
	struct matches matches = { 0 };
	struct point point;

	lookup_function(&own, name, names, &matches);
	assert_int_equal(matches.nr, 1);
	point = matches.at[0];
	free(matches.at);
	return point;
}

static bool find(const char *name, bool follow, struct exits *exits)
{
	struct point point = point_of(name);

	return exits_find(&own, &(struct matches){ &point, .nr = 1 }, follow, exits);
}

static void assert_exit(const struct exits *exits, int index, const char *function, int offset)
{
	assert_int_equal(exits->at[index], point_of(function).address + offset);
}

TEST(each_return_is_found_and_no_byte_that_looks_like_one)
{
	struct exits exits;

	assert_true(find("two_ways", false, &exits));
	assert_true(exits.nr == 2 && !exits.nr_tail_calls && !exits.loops_to_entry);
	assert_exit(&exits, 0, "two_ways", 4);
	assert_exit(&exits, 1, "two_ways", 10);
}

TEST(a_tail_call_is_followed_or_else_is_the_exit)
{
	struct exits exits;

	assert_true(find("hands_on", true, &exits) && exits.nr == 2 && !exits.nr_tail_calls);
	assert_exit(&exits, 1, "two_ways", 10);
	assert_true(find("hands_on", false, &exits) && exits.nr == 1 && exits.nr_tail_calls);
	assert_exit(&exits, 0, "hands_on", 2);
}

TEST(a_jump_that_may_not_be_taken_cannot_be_the_exit)
{
	struct exits exits;

	assert_true(find("may_hand_on", true, &exits) && exits.nr == 3);
	assert_false(find("may_hand_on", false, &exits));
}

TEST(a_switch_is_no_tail_call)
{
	struct exits exits;

	assert_true(find("by_pointer", true, &exits) && exits.nr_tail_calls == 1);
	assert_true(find("switches", true, &exits) && exits.nr == 1 && !exits.nr_tail_calls);
	assert_true(find("switches_in_frame", true, &exits) && !exits.nr_tail_calls);
}

TEST(a_cold_part_belongs_to_its_function)
{
	struct exits exits;

	assert_true(find("with_cold", false, &exits) && exits.nr == 2);
	assert_exit(&exits, 1, "with_cold.cold", 1);
}

TEST(a_loop_through_the_first_instruction_is_noticed)
{
	struct exits exits;

	assert_true(find("counts_down", true, &exits) && exits.loops_to_entry);
}

TEST(code_that_is_not_certain_gets_no_probes)
{
	struct exits exits;

	assert_false(find("overlapping", true, &exits));
	assert_false(find("has_table", true, &exits));
	assert_false(find("has_junk", true, &exits));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_return_is_found_and_no_byte_that_looks_like_one),
		cmocka_unit_test(a_tail_call_is_followed_or_else_is_the_exit),
		cmocka_unit_test(a_jump_that_may_not_be_taken_cannot_be_the_exit),
		cmocka_unit_test(a_switch_is_no_tail_call),
		cmocka_unit_test(a_cold_part_belongs_to_its_function),
		cmocka_unit_test(a_loop_through_the_first_instruction_is_noticed),
		cmocka_unit_test(code_that_is_not_certain_gets_no_probes),
	};
	int failed;

	names = names_new();
	own = (struct object){ OBJECT_FILE, "/proc/self/exe",
			       .fd = file_open(0, "/proc/self/exe") };
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	object_free(&own);
	names_free(names);
	return failed;
}
