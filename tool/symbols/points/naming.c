// SPDX-License-Identifier: GPL-2.0
/* Takes names as bpftrace, perf and a debugger write them. */
#include "symbols/points/naming.h"

#include <errno.h>
#include <string.h>

#include "util/alloc.h"

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

/* "A:B" is a provider and a probe, or else a file and a function. */
struct typed {
	char *file, *qualifier, *name;
};

/* The last one that is not part of a C++ name. */
static char *last_colon(char *text)
{
	for (size_t at = strcspn(text, "<["); at--;)
		if (text[at] == ':' && text[at + 1] != ':' && (!at || text[at - 1] != ':'))
			return text + at;
	return NULL;
}

static char *without_prefix(char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

static bool is_call_operator(const char *name, const char *parameters)
{
	const char *last = strstr(name, "operator()");

	return last && last + strlen("operator") == parameters;
}

/* Cuts @text up. */
static struct typed take_apart(char *text)
{
	struct typed typed = { .name = without_prefix(without_prefix(text, "usdt:"), "uprobe:") };
	char *colon = last_colon(typed.name), *parameters;

	if (colon) {
		*colon = '\0';
		typed.qualifier = typed.name;
		typed.name = colon + 1;
		colon = last_colon(typed.qualifier);
	}
	if (colon) {
		*colon = '\0';
		typed.file = typed.qualifier;
		typed.qualifier = colon + 1;
	}
	parameters = strrchr(typed.name, '(');
	if (parameters && parameters > typed.name && !strstr(parameters, "::") &&
	    !strchr(parameters, '.') && !is_call_operator(typed.name, parameters))
		*parameters = '\0';
	return typed;
}

const char *naming_function(const char *text, struct names *names)
{
	AUTO_FREE char *copy = xstrdup(text);

	return names_demangle(names, take_apart(copy).name);
}

void naming_list(struct strbuf *buf, const struct few_names *few, const char *last)
{
	for (int i = 0; i < few->nr; i++)
		strbuf_add(buf, "%s%.100s", !i ? "" : i + 1 < few->nr ? ", " : last, few->at[i]);
}

static bool is_go(const struct object *object)
{
	GElf_Shdr section;

	return image_section(&object->image, ".go.buildinfo", &section) ||
	       image_section(&object->image, ".note.go.buildid", &section);
}

static int refuse_go(const struct object *object, struct error *err)
{
	fail(err, ENOTSUP,
	     "%.200s is a Go program, in which a return probe is not safe: Go moves stacks, and a call can end on another thread",
	     object->path);
	return remedy(
		err,
		"Use Go's own runtime/trace. 'tmactl waits' and 'tmactl why' work on any program.");
}

static int check(const struct named_points *found, const char *text, struct error *err)
{
	const struct matches *matches = &found->matches;
	GElf_Ehdr header;
	STRBUF(list);

	if (is_go(found->object))
		return refuse_go(found->object, err);
	if (!gelf_getehdr(found->object->image.elf, &header) || header.e_machine != OWN_MACHINE)
		return fail(err, ENOTSUP, "%.200s is not a 64-bit program for this machine",
			    found->object->path);
	if (matches->is_chosen_late) {
		fail(err, ENOTSUP, "%.100s is one of several versions, chosen for the CPU", text);
		return remedy(
			err,
			"Name the one that runs, as 'tmactl profile cycles' shows it. That takes the library's debug symbols.");
	}
	if (matches->names.nr == 1)
		return 0;
	naming_list(&list, &matches->names, " or ");
	fail(err, EINVAL, "'%.100s' can mean %s", text, list.text);
	return remedy(err, "Give the whole name.");
}

static bool is_stripped(struct object *object)
{
	GElf_Shdr section;

	object_load(object);
	return !object->debug.elf && !image_section(&object->image, ".symtab", &section);
}

/* A wrapper is the system's, and stripped. The user's own program may be among its arguments. */
static struct object *likeliest_file(const struct program *program)
{
	for (size_t i = 0; i < program->nr_commands; i++)
		if (!is_stripped(&program->files[i]->object))
			return &program->files[i]->object;
	return program->nr_files ? &program->files[0]->object : NULL;
}

static int explain_absence(struct program *program, struct object *only, const char *name,
			   struct error *err)
{
	struct object *first = only ?: likeliest_file(program);
	struct few_names near = { 0 }, hosts = { 0 };
	const char *hint =
		"If a library or program that it loads or starts has it, give FILE:FUNCTION. Functions of the kernel and generated code cannot be measured.";
	STRBUF(list);

	if (first && is_go(first))
		return refuse_go(first, err);
	if (first)
		hosts = lookup_inlined(first, name, 0, program->names);
	if (hosts.nr) {
		naming_list(&list, &hosts, " and ");
		fail(err, ENOENT, "%.100s has no calls of its own: it is inlined into %s", name,
		     list.text);
		return remedy(err,
			      "Measure %.100s instead, or build it with __attribute__((noinline)).",
			      hosts.at[0]);
	}
	for (size_t i = 0; i < program->nr_files && !near.nr; i++)
		if (!only || only == &program->files[i]->object)
			lookup_near(&program->files[i]->object, name, program->names, &near);
	fail(err, ENOENT, "there is no function or USDT probe '%.100s' in %.200s%s", name,
	     first ? first->path : "that command", only ? "" : " or its libraries");
	if (first && is_stripped(first))
		hint = "That file is stripped: install its debug symbols. For another file, give FILE:FUNCTION.";
	else if (first && !object_dwarf(first))
		hint = "It may have been inlined, which only debug information would show. For another file, give FILE:FUNCTION.";
	naming_list(&list, &near, " or ");
	return remedy(err, "%s%s%s%s", near.nr ? "Did you mean " : "", list.text,
		      near.nr ? "? " : "", hint);
}

/* In @only, or else in each file in turn. */
static bool search(struct program *program, struct object *only, bool usdt, const char *provider,
		   const char *name, struct named_points *found)
{
	for (size_t i = 0; i < program->nr_files && !found->matches.nr; i++) {
		found->object = &program->files[i]->object;
		found->is_usdt = usdt;
		if (only && found->object != only)
			continue;
		if (usdt)
			lookup_usdt(found->object, provider, name, program->names, &found->matches);
		else
			lookup_function(found->object, name, program->names, &found->matches);
	}
	return found->matches.nr;
}

static int lack_file(const char *name, bool or_provider, struct error *err)
{
	fail(err, ENOENT, "'%.200s' is %s", name,
	     or_provider ? "no program or library, nor the provider of such a USDT probe" :
			   "no program or library");
	return remedy(
		err,
		"Give a file's path, or the name of one that is loaded. 'readelf -n FILE' lists its probes.");
}

int naming_find(struct program *program, const char *text, struct named_points *found,
		struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	struct typed typed = take_apart(copy);
	struct object *only = typed.file ? program_file(program, typed.file) : NULL;

	*found = (struct named_points){ 0 };
	if (!*typed.name)
		return fail_usage(err, "'%.100s' names no function or probe", text);
	if (typed.file && !only)
		return lack_file(typed.file, false, err);
	if (typed.qualifier &&
	    search(program, only, true, without_prefix(typed.qualifier, "sdt_"), typed.name, found))
		return check(found, text, err);
	if (typed.qualifier && !typed.file && !(only = program_file(program, typed.qualifier)))
		return lack_file(typed.qualifier, true, err);
	if (!typed.file && (search(program, only, false, NULL, typed.name, found) ||
			    search(program, only, true, NULL, typed.name, found)))
		return check(found, text, err);
	return explain_absence(program, only, typed.name, err);
}
