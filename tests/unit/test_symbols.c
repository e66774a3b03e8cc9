// SPDX-License-Identifier: GPL-2.0
/* Symbols, on this very program and on hand-written lists. */
#include "symbols/object.h"
#include "unit.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/maps.h"
#include "symbols/spaces.h"

#define KERNEL 0xffffffff81000000ULL
#define MODULE 0xffffffffc0001000ULL
#define NOBODY 5000000 /* above every real pid */

struct world {
	struct names *names;
	struct symbols *symbols;
	struct spaces *spaces;
};

static struct world world_new(size_t memory)
{
	struct world world = { .names = names_new() };

	world.symbols = symbols_new(world.names);
	world.spaces = spaces_new(world.symbols, memory, true);
	return world;
}

static void world_free(struct world *world)
{
	spaces_free(world->spaces);
	symbols_free(world->symbols);
	names_free(world->names);
}

static FILE *reading(const char *text)
{
	return fmemopen((void *)text, strlen(text), "r");
}

static const char *name_at(const struct symtab *symtab, uint64_t address)
{
	const struct symbol *symbol = symtab_find(symtab, address);

	return symbol ? symtab_name(symtab, symbol) : "none";
}

TEST(kernel_symbols_end_with_the_image_or_their_module)
{
	FILE *file = reading("0000000000031000 A runqueues\n"
			     "ffffffff81000000 T _stext\nffffffff81000000 T startup\n"
			     "ffffffff81000100 D mount_lock\nffffffff81000140 B _end\n"
			     "ffffffffc0001040 b count\t[xfs]\nffffffffc0001000 t walk\t[xfs]\n"
			     "ffffffffc0900000 t poll\t[tun]\n");
	struct kallsyms kallsyms;

	kallsyms_read(&kallsyms, file);
	assert_false(kallsyms.hidden);
	assert_string_equal(name_at(&kallsyms.symtab, KERNEL + 8), "startup");
	assert_string_equal(name_at(&kallsyms.symtab, KERNEL + 0x13f), "mount_lock");
	assert_string_equal(name_at(&kallsyms.symtab, MODULE + 0x48), "count\t[xfs]");
	assert_string_equal(name_at(&kallsyms.symtab, KERNEL + 0x148), "none");
	assert_string_equal(name_at(&kallsyms.symtab, MODULE + 0x5000), "none");
	assert_string_equal(name_at(&kallsyms.symtab, 0xffff888000031000), "none");
	symtab_free(&kallsyms.symtab);
	fclose(file);
}

TEST(hidden_kernel_addresses_name_nothing)
{
	FILE *file = reading("0000000000000000 T _stext\n0000000000000000 D mount_lock\n");
	struct kallsyms kallsyms;

	kallsyms_read(&kallsyms, file);
	assert_true(kallsyms.hidden);
	assert_string_equal(name_at(&kallsyms.symtab, KERNEL), "none");
	fclose(file);
}

TEST(a_perf_map_names_code_by_its_latest_line)
{
	FILE *file = reading("1000 40 old\nrubbish\n\n0x1000 0x20 LazyCompile: new one\n2000");
	struct symtab symtab = { 0 };

	jit_read(&symtab, file);
	symtab_sort(&symtab);
	assert_string_equal(name_at(&symtab, 0x1010), "LazyCompile: new one");
	assert_string_equal(name_at(&symtab, 0x2000), "none");
	symtab_free(&symtab);
	fclose(file);
}

TEST(a_mapping_splits_the_one_that_it_lands_in)
{
	FILE *file = reading(
		"1000-9000 r-xp 00002000 08:01 77   /opt/a b\n4000-5000 rw-p 00000000 00:00 0 \n");
	struct maps maps = { 0 };

	maps_read(&maps, file, true, SIZE_MAX);
	assert_string_equal(maps_find(&maps, 0x3fff)->map.path, "/opt/a b");
	assert_null(maps_find(&maps, 0x4000));
	assert_int_equal(maps_find(&maps, 0x5000)->map.offset, 0x6000);
	maps_free(&maps);
	fclose(file);
}

static void run_with(struct world *world, pid_t pid, struct map map)
{
	spaces_update(world->spaces,
		      &(struct record){ RECORD_EXEC, .pid = pid, .tid = pid, .name = "x" });
	spaces_update(world->spaces,
		      &(struct record){ RECORD_MAP, .pid = pid, .tid = pid, .map = map });
}

static bool same_memory(struct world *world, pid_t a, uint64_t at_a, pid_t b, uint64_t at_b)
{
	struct data_place first, second;

	assert_true(spaces_data(world->spaces, a, at_a, &first));
	assert_true(spaces_data(world->spaces, b, at_b, &second));
	return !memcmp(&first.id, &second.id, sizeof(first.id));
}

TEST(shared_memory_is_one_and_equal_private_addresses_are_not)
{
	struct world world = world_new(1 << 20);
	const pid_t a = NOBODY, b = NOBODY + 1, child = NOBODY + 2, sysv = NOBODY + 3;

	run_with(&world, a,
		 (struct map){ 0x10000, 0x20000, 0, 1, 7, .shared = true, .path = "/dev/shm/a" });
	run_with(&world, b,
		 (struct map){ 0x50000, 0x60000, 0x1000, 1, 7, .shared = true,
			       .path = "/other/name" });
	run_with(
		&world, sysv,
		(struct map){ 0x10000, 0x20000, 0, 1, 7, .shared = true, .path = "/SYSV00000000" });
	spaces_update(world.spaces,
		      &(struct record){ RECORD_FORK, .pid = child, .tid = child, .parent = a });
	assert_true(same_memory(&world, a, 0x11040, b, 0x50040));
	assert_true(same_memory(&world, a, 0x11040, child, 0x11040));
	assert_true(same_memory(&world, a, KERNEL, b, KERNEL));
	assert_false(same_memory(&world, a, 0x11040, b, 0x11040));
	assert_false(same_memory(&world, a, 0x11040, sysv, 0x11040));
	assert_false(same_memory(&world, a, 0x90000, child, 0x90000));
	world_free(&world);
}

TEST(a_stream_of_short_lived_processes_does_not_crowd_out_a_lasting_one)
{
	struct world world = world_new(64 << 10);
	struct map map = { 0x10000, 0x20000, 0, 1, 7, .shared = true, .path = "/dev/shm/a" };

	run_with(&world, NOBODY, map);
	for (pid_t pid = NOBODY + 1; pid < NOBODY + 5000; pid++) {
		run_with(&world, pid, map);
		assert_true(same_memory(&world, NOBODY, 0x10000, pid, 0x10000));
		spaces_update(world.spaces,
			      &(struct record){ RECORD_EXIT, .pid = pid, .tid = pid });
	}
	world_free(&world);
}

static volatile struct {
	char flag;
	struct {
		int hits;
		union {
			short half;
			long whole;
		};
	} slot[2][3];
	unsigned int low : 8, high : 8;
	char bulk[1 << 20]; /* so that the last lies in the nameless pages of .bss */
	long last;
} table;

static int initialised = 1;

static void assert_field(struct world *world, const volatile void *address, int width,
			 const char *expected)
{
	struct data_place place;
	struct datum datum;

	assert_true(spaces_data(world->spaces, getpid(), (uintptr_t)address, &place));
	if (symbols_data(world->symbols, place.spot, width, &datum))
		assert_string_equal(datum.field, expected);
	else
		assert_string_equal("none", expected);
}

TEST(globals_are_named_down_to_the_member_and_element)
{
	struct world world = world_new(1 << 20);
	void *heap = malloc(8);

	assert_field(&world, &initialised, 4, "initialised");
	assert_field(&world, &table.slot[1][2].hits, 4, "table.slot[1][2].hits");
	assert_field(&world, &table.slot[0][1].half, 2, "table.slot[0][1].half");
	assert_field(&world, &table.slot[0][1].whole, 8, "table.slot[0][1].whole");
	assert_field(&world, table.bulk - 1, 1, "table.high");
	assert_field(&world, &table.last, 8, "table.last");
	assert_field(&world, &table.flag + 2, 1, "table+2");
	assert_field(&world, heap, 8, "none");
	assert_field(&world, &world, 8, "none");
	free(heap);
	world_free(&world);
}

__attribute__((noinline)) static uintptr_t here(void)
{
	return (uintptr_t)__builtin_return_address(0) - 1;
}

static inline __attribute__((always_inline)) uintptr_t inner(int *line)
{
	return *line = __LINE__, here();
}

TEST(code_has_its_function_line_and_inlined_calls)
{
	struct world world = world_new(1 << 20);
	struct code code;
	int line;

	symbols_code(world.symbols, spaces_code(world.spaces, getpid(), inner(&line)), &code);
	assert_string_equal(code.function, __func__);
	assert_string_equal(names_base(code.source.file), "test_symbols.c");
	assert_int_equal(code.source.line, line);
	assert_int_equal(code.nr_inlined, 1);
	assert_string_equal(code.inlined[0].function, "inner");
	world_free(&world);
}

TEST(names_are_demangled_without_parameters_or_versions)
{
	struct names *names = names_new();

	assert_string_equal(names_demangle(names, "_ZN4shop4Cart3addEi"), "shop::Cart::add");
	assert_string_equal(names_demangle(names, "_ZN4core3fmt5write17h0123456789abcdefE"),
			    "core::fmt::write");
	assert_string_equal(names_demangle(names, "memcpy@@GLIBC_2.14"), "memcpy");
	assert_string_equal(names_demangle(names, "_Zrubbish"), "_Zrubbish");
	names_free(names);
}

TEST(an_instruction_tells_its_width_and_whether_it_writes_back)
{
	static const struct {
		const char *bytes;
		int width;
		bool modifies;
	} cases[] = {
		{ "\x48\x8b\x07", 8, false },	   /* mov (%rdi),%rax */
		{ "\x03\x07", 4, false },	   /* add (%rdi),%eax */
		{ "\x01\x07", 4, true },	   /* add %eax,(%rdi) */
		{ "\x39\x07", 4, false },	   /* cmp %eax,(%rdi) */
		{ "\x87\x07", 4, true },	   /* xchg %eax,(%rdi) */
		{ "\xf0\x0f\xb1\x17", 4, true },   /* lock cmpxchg %edx,(%rdi) */
		{ "\xf0\x48\xff\x07", 8, true },   /* lock incq (%rdi) */
		{ "\x66\x83\x07\x01", 2, true },   /* addw $1,(%rdi) */
		{ "\xc5\xfe\x7f\x07", 32, false }, /* vmovdqu %ymm0,(%rdi) */
		{ "\xf3\xa4", 0, false },	   /* rep movsb */
	};
	struct decoder *decoder = decoder_new(EM_X86_64);
	struct instruction instruction;

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		assert_true(
			decode(decoder, cases[i].bytes, strlen(cases[i].bytes), 0, &instruction));
		assert_int_equal(instruction.width, cases[i].width);
		assert_int_equal(instruction.modifies, cases[i].modifies);
	}
	decoder_free(decoder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kernel_symbols_end_with_the_image_or_their_module),
		cmocka_unit_test(hidden_kernel_addresses_name_nothing),
		cmocka_unit_test(a_perf_map_names_code_by_its_latest_line),
		cmocka_unit_test(a_mapping_splits_the_one_that_it_lands_in),
		cmocka_unit_test(shared_memory_is_one_and_equal_private_addresses_are_not),
		cmocka_unit_test(
			a_stream_of_short_lived_processes_does_not_crowd_out_a_lasting_one),
		cmocka_unit_test(globals_are_named_down_to_the_member_and_element),
		cmocka_unit_test(code_has_its_function_line_and_inlined_calls),
		cmocka_unit_test(names_are_demangled_without_parameters_or_versions),
		cmocka_unit_test(an_instruction_tells_its_width_and_whether_it_writes_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
