// SPDX-License-Identifier: GPL-2.0
/* A sample's callers, from made-up stacks of this very program and its C library. */
#include "symbols/unwind.h"
#include "unit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "symbols/image.h"

/* The frames are those of x86-64, where a call leaves its return address on top of the stack. */
__asm__(".pushsection .text\n"
	".macro function name\n"
	".type \\name, @function\n"
	".size \\name, 1024\n"
	"\\name: .cfi_startproc\n"
	".skip 1024\n"
	".cfi_endproc\n"
	".endm\n"
	"function worker\n"
	"function manager\n"
	".popsection");
extern const char worker[], manager[];

#define IN_WORKER ((uintptr_t)worker + 500)
#define BACK_IN_WORKER (IN_WORKER + 20)
#define BACK_IN_MANAGER ((uintptr_t)manager + 500)

static uint64_t in_library(void)
{
	return (uintptr_t)dlsym(RTLD_NEXT, "getppid");
}

/* The second entry of the PLT, after the one that leads to the resolver. */
static uint64_t in_stub(void)
{
	struct image image = image_open(open("/proc/self/exe", O_RDONLY));
	GElf_Shdr section;
	Dl_info program;

	assert_true(image_section(&image, ".plt", &section));
	assert_true(dladdr(worker, &program));
	image_close(&image);
	return (uintptr_t)program.dli_fbase + section.sh_addr + 16;
}

/* The sample is of @ip. Its interrupt came at @interrupted, with @words on top of the stack. */
static void assert_callers(uint64_t ip, uint64_t interrupted, const uint64_t words[3],
			   const char *expected)
{
	struct names *names = names_new();
	struct symbols *symbols = symbols_new(names);
	struct spaces *spaces = spaces_new(symbols, 1 << 20, false);
	struct record record = { RECORD_SAMPLE, .pid = getpid(), .sample.ip = ip };
	const char *path = "";
	uint64_t spots[4];
	int nr;

	record.sample.user = (struct user_stack){ .ip = ip,
						  .sp = (uintptr_t)words,
						  .interrupted = interrupted,
						  .bytes = (const char *)words,
						  .size = 3 * sizeof(*words) };
	nr = unwind_callers(spaces, &record, spots, 4);
	for (int i = 0; i < nr; i++) {
		struct code code;

		symbols_function(symbols, spots[i], &code);
		path = names_format(names, "%s%s%s", path, i ? " " : "",
				    symbols_label(symbols, &code));
	}
	assert_string_equal(path, expected);
	spaces_free(spaces);
	symbols_free(symbols);
	names_free(names);
}

#define CALLED_BY_WORKER ((const uint64_t[3]){ BACK_IN_WORKER, BACK_IN_MANAGER })
#define CALLED_BY_MANAGER ((const uint64_t[3]){ BACK_IN_MANAGER })

TEST(a_stub_of_the_plt_has_its_callers)
{
	assert_callers(in_stub(), in_stub(), CALLED_BY_WORKER, "worker manager");
	assert_callers(in_stub(), in_library(), CALLED_BY_WORKER, "worker manager");
}

TEST(a_function_that_returned_before_the_interrupt_keeps_its_caller)
{
	assert_callers(in_library(), IN_WORKER, CALLED_BY_MANAGER, "worker manager");
	assert_callers(in_library(), in_stub(), CALLED_BY_WORKER, "worker manager");
}

TEST(what_a_function_called_before_the_interrupt_is_not_its_caller)
{
	assert_callers(IN_WORKER, in_stub(), CALLED_BY_WORKER, "manager");
	assert_callers(IN_WORKER, in_library(), CALLED_BY_WORKER, "manager");
}

TEST(a_callback_that_returned_before_the_interrupt_was_called_by_the_library)
{
	assert_callers(IN_WORKER, in_library(), CALLED_BY_MANAGER, "getppid manager");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stub_of_the_plt_has_its_callers),
		cmocka_unit_test(a_function_that_returned_before_the_interrupt_keeps_its_caller),
		cmocka_unit_test(what_a_function_called_before_the_interrupt_is_not_its_caller),
		cmocka_unit_test(
			a_callback_that_returned_before_the_interrupt_was_called_by_the_library),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
