// SPDX-License-Identifier: GPL-2.0
/* Walks from the compilation unit down to the innermost function that covers an address. */

#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

#include "symbols/object.h"
#include "util/alloc.h"

#define MAX_DEPTH 64

/* Inlined calls, the outermost first. */
struct calls {
	Dwarf_Die at[MAX_DEPTH];
	int nr;
};

static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(dwarf, address, unit) && dwarf_haspc(unit, address) > 0)
		return true;
	/* clang writes no table of address ranges. */
	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL);)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

/* A function's code can be described inside a class, or a function, that does not cover it. */
static bool may_hold_functions(int tag, bool thorough)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       (thorough && (tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
			     tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block));
}

static bool descend(Dwarf_Die *parent, uint64_t address, bool thorough, int depth,
		    struct calls *calls)
{
	Dwarf_Die die;

	if (depth == MAX_DEPTH || dwarf_child(parent, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (dwarf_haspc(&die, address) > 0) {
			if (tag == DW_TAG_inlined_subroutine)
				calls->at[calls->nr++] = die;
			descend(&die, address, false, depth + 1, calls);
			return true;
		}
		if (may_hold_functions(tag, thorough) &&
		    descend(&die, address, thorough, depth + 1, calls))
			return true;
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static const char *full_path(Dwarf_Die *unit, const char *file, struct names *names)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (file && file[0] != '/' && directory && directory[0] == '/')
		return names_format(names, "%s/%s", directory, file);
	return names_add(names, file);
}

static const char *function_name(Dwarf_Die *die, struct names *names)
{
	Dwarf_Attribute attribute;
	const char *linkage =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	return linkage ? names_demangle(names, linkage) : names_add(names, dwarf_diename(die));
}

static struct source_line call_site(Dwarf_Die *unit, Dwarf_Die *call, struct names *names)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_line){ 0 };
	return (struct source_line){ .file = full_path(unit, dwarf_filesrc(files, file, NULL, NULL),
						       names),
				     .line = (int)line };
}

/* An atomic increment is in <atomic>, but the reader wants the line that asked for it. */
static bool is_system_header(const char *file)
{
	static const char *const marks[] = { "/usr/include/",  "/usr/lib/",   "/include/c++/",
					     "include/linux/", "include/asm", "/rustc/" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (strstr(file, marks[i]))
			return true;
	return false;
}

static void offer(struct code *code, struct source_line source)
{
	if (source.file && source.line &&
	    (!code->source.file || is_system_header(code->source.file)))
		code->source = source;
}

void source_locate(Dwarf *dwarf, uint64_t address, struct names *names, struct code *code)
{
	struct calls calls = { .nr = 0 };
	struct source_line at = { 0 };
	Dwarf_Line *line;
	Dwarf_Die unit;

	if (!dwarf || !find_unit(dwarf, address, &unit))
		return;
	line = dwarf_getsrc_die(&unit, address);
	if (line && !dwarf_lineno(line, &at.line))
		at.file = full_path(&unit, dwarf_linesrc(line, NULL, NULL), names);
	if (!descend(&unit, address, false, 0, &calls))
		descend(&unit, address, true, 0, &calls);
	for (int i = calls.nr - 1; i >= 0; i--) {
		at.function = function_name(&calls.at[i], names);
		offer(code, at);
		/* Of too long a chain the inner end goes, which is the deepest in some library. */
		if (i < CODE_MAX_INLINED && at.function)
			code->inlined[code->nr_inlined++] = at;
		at = call_site(&unit, &calls.at[i], names);
	}
	at.function = code->function;
	offer(code, at);
}
