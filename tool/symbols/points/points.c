// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses how a call's end is seen. The kernel's return probe replaces the return address, which
 * kills a program that throws an exception through the function or switches stacks inside it.
 * Probes on the function's own returns change nothing, so they come first.
 */
#include "symbols/points/points.h"

#include <errno.h>
#include <string.h>

#include "symbols/points/exits.h"
#include "symbols/points/naming.h"
#include "util/alloc.h"

#define MOST_BEGINS 32

static int add_site(struct probe_sites *sites, const struct object *object, struct point point,
		    struct error *err)
{
	struct probe_site *site = APPEND(sites->at, sites->nr);

	site->fd = object->image.fd;
	if (image_file_offset(&object->image, point.address, &site->offset) &&
	    (!point.semaphore ||
	     image_file_offset(&object->image, point.semaphore, &site->semaphore)))
		return 0;
	fail(err, ENOEXEC, "%.200s has a name for that code, but not the code", object->path);
	return remedy(err, "Give the program itself, and not its debug file.");
}

static int add_sites(struct probe_sites *sites, const struct named_points *found, struct error *err)
{
	const struct matches *matches = &found->matches;

	if (matches->nr > MOST_BEGINS) {
		fail(err, E2BIG, "%.100s is in %zu places, and %d can be probed",
		     matches->names.at[0], matches->nr, MOST_BEGINS);
		return remedy(err, "Measure its caller, or give one symbol as 'nm' prints it.");
	}
	for (size_t i = 0; i < matches->nr; i++)
		if (add_site(sites, found->object, matches->at[i], err))
			return -1;
	return 0;
}

/* What would make a return probe unsafe, in words; or NULL. */
static const char *find_hazard(const struct program *program, const char *function)
{
	static const char *const unwinders[] = { "_Unwind_RaiseException", "_Unwind_Resume",
						 "__cxa_throw", "__gxx_personality_v0", NULL };
	static const char *const switchers[] = { "swapcontext", "makecontext", "setcontext", NULL };
	static const char *const self_aware[] = { "setjmp",  "vfork", "getcontext", "dlopen",
						  "dlmopen", "dlsym", "dlvsym",	    "backtrace" };

	for (size_t i = 0; i < ARRAY_SIZE(self_aware); i++)
		if (strstr(function, self_aware[i]) &&
		    !strcmp(strstr(function, self_aware[i]), self_aware[i]))
			return "it may use its own return address";
	for (size_t i = 0; i < program->nr_files; i++) {
		if (lookup_any_symbol(&program->files[i]->object, unwinders, false))
			return "the program can throw exceptions";
		if (lookup_any_symbol(&program->files[i]->object, switchers, true))
			return "the program switches stacks";
	}
	return NULL;
}

static int end_at_exits(struct points *points, const struct object *object,
			const struct exits *exits, struct error *err)
{
	points->request.ending = END_AT_EXITS;
	if (!exits->nr) {
		fail(err, EINVAL, "%.100s never returns", points->name);
		return remedy(err, "Measure a function that it calls.");
	}
	for (int i = 0; i < exits->nr; i++)
		if (add_site(&points->request.ends, object,
			     (struct point){ .address = exits->at[i] }, err))
			return -1;
	return 0;
}

static int find_ends(struct points *points, const struct named_points *found, struct error *err)
{
	struct exits exits;
	bool understood = exits_find(found->object, &found->matches, true, &exits);
	const char *hazard;

	points->request.loops_to_entry = exits.loops_to_entry;
	if (understood && !exits.nr_tail_calls)
		return end_at_exits(points, found->object, &exits, err);
	hazard = find_hazard(points->program, points->name);
	points->request.ending = END_BY_RETURN_PROBE;
	if (!hazard)
		return 0;
	if (understood || exits_find(found->object, &found->matches, false, &exits)) {
		points->ends_at_jumps = true;
		notes_add(&points->notes,
			  "A return probe would see past that jump, but is not safe: %s.", hazard);
		return end_at_exits(points, found->object, &exits, err);
	}
	fail(err, ENOTSUP,
	     "the returns of %.100s cannot be found in its code, and a return probe is not safe: %s",
	     points->name, hazard);
	return remedy(err, "Measure its caller, or up to another function or probe with --until.");
}

static void note_copies(struct points *points, const struct named_points *found,
			struct names *names)
{
	struct few_names hosts =
		lookup_inlined(found->object, points->name, found->matches.at->address, names);
	STRBUF(list);

	if (found->matches.nr > 1)
		notes_add(
			&points->notes,
			"%zu functions have that name, and are measured as one. A symbol as 'nm' prints it picks one overload.",
			found->matches.nr);
	naming_list(&list, &hosts, " and ");
	if (hosts.nr)
		notes_add(&points->notes, "%s is also inlined into %s, where it is not measured.",
			  points->name, list.text);
}

static int end_at_probe(struct points *points, const struct named_points *first, const char *until,
			struct error *err)
{
	struct named_points found;
	int result = naming_find(points->program, until, &found, err) ?:
			     add_sites(&points->request.ends, &found, err);

	points->request.ending = END_AT_PROBE;
	points->until = found.matches.names.at[0];
	free(found.matches.at);
	if (!result && found.object == first->object && points->until == points->name)
		return fail_usage(err, "--until must name another place than %.100s", points->name);
	return result;
}

static int place(struct points *points, const struct named_points *found, const char *until,
		 struct error *err)
{
	struct call_request *request = &points->request;

	points->name = found->matches.names.at[0];
	points->file = found->object->path;
	image_read(&found->object->image, found->matches.at->address, request->first_instruction,
		   sizeof(request->first_instruction));
	if (add_sites(&request->begins, found, err))
		return -1;
	if (!found->is_usdt)
		note_copies(points, found, points->program->names);
	if (until)
		return end_at_probe(points, found, until, err);
	if (!found->is_usdt)
		return find_ends(points, found, err);
	fail_usage(err, "%.100s is a USDT probe, which has no end", points->name);
	return remedy(err, "Name the probe at which the stretch ends with --until.");
}

int points_find(struct points *points, const char *name, const char *until,
		const struct target_options *target, struct names *names, struct error *err)
{
	struct named_points found = { 0 };
	int result;

	*points = (struct points){ .program = xcalloc(1, sizeof(*points->program)) };
	result = target->command ?
			 program_of_command(points->program, target->command, names, err) :
			 program_of_process(points->program, target->pid, names, err);
	result = result							 ?:
			 naming_find(points->program, name, &found, err) ?:
			 place(points, &found, until, err);
	free(found.matches.at);
	return result;
}

void points_free(struct points *points)
{
	program_free(points->program);
	free(points->program);
	free(points->request.begins.at);
	free(points->request.ends.at);
	notes_free(&points->notes);
}
