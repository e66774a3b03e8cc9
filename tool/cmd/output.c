// SPDX-License-Identifier: GPL-2.0
/* Checks and writes output files. */
#include "cmd/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "os/child.h"
#include "render/render.h"
#include "util/alloc.h"

static bool is_input(const char *path, const char *input)
{
	return !access(input, F_OK) && file_would_replace(path, input);
}

/* What @path is to this command, or NULL. */
static const char *role_of(const char *path, const struct options *options)
{
	char **command = options->target.command;
	AUTO_FREE char *program = command ? child_find_program(command[0]) ?: xstrdup(command[0]) :
					    xasprintf("/proc/%d/exe", options->target.pid);

	for (int i = 0; options->given[OPT_DIFF] && i < options->nr_operands; i++)
		if (is_input(path, options->operands[i]))
			return "one of the files to compare";
	if (options->input &&
	    is_input(path, strcmp(options->input, "-") ? options->input : "/proc/self/fd/0"))
		return "the file of samples";
	if (is_input(path, program))
		return "the program to measure";
	for (int i = 1; command && command[i]; i++)
		if (is_input(path, command[i]))
			return "an argument of the command";
	return command && is_input(path, "/proc/self/fd/0") ? "the command's standard input" : NULL;
}

int output_spare_inputs(const char *path, const struct options *options, struct error *err)
{
	const char *role = path ? role_of(path, options) : NULL;

	if (!role)
		return 0;
	fail(err, EEXIST, "cannot write %.300s: it is also an input, %s", path, role);
	return remedy(err, "Choose another name for the output.");
}

int output_check(const char *path, const struct options *options, struct error *err)
{
	if (!path)
		return 0;
	return output_spare_inputs(path, options, err) ?:
		       file_check(path, FILE_REPLACE | FILE_OVERWRITE, err);
}

int output_write(const char *path, enum file_flags flags,
		 void (*print)(FILE *out, const void *what), const void *what, struct error *err)
{
	struct atomic_file text_file;

	if (!path)
		return 0;
	atomic_file_begin(&text_file);
	print(text_file.out, what);
	return atomic_file_commit(&text_file, path, flags | FILE_OVERWRITE, err);
}

bool output_wants_stacks(const struct options *options)
{
	return options->flame || options->folded || options->format >= FORMAT_FOLDED;
}

int output_check_stacks(const struct options *options, struct error *err)
{
	if (options->flame && options->folded &&
	    file_would_replace(options->flame, options->folded))
		return fail_usage(err, "--flame and --folded name the same file");
	return output_check(options->flame, options, err) ?:
		       output_check(options->folded, options, err);
}

struct titled {
	const struct stacks *stacks;
	const char *title;
};

static void put_flame(FILE *out, const void *what)
{
	const struct titled *titled = what;

	render_flame(out, titled->stacks, titled->title);
}

static void put_folded(FILE *out, const void *stacks)
{
	folded_write(out, stacks);
}

int output_stacks(const struct options *options, const struct stacks *stacks, const char *title,
		  const struct notes *notes, struct error *err)
{
	if (options->format == FORMAT_SVG)
		render_flame(stdout, stacks, title);
	else if (options->format == FORMAT_FOLDED)
		folded_write(stdout, stacks);
	if (options->format >= FORMAT_FOLDED)
		render_notes(notes);
	fflush(stdout);
	return output_write(options->folded, FILE_PRIVATE, put_folded, stacks, err) ?:
		       output_write(options->flame, FILE_PRIVATE, put_flame,
				    &(struct titled){ stacks, title }, err);
}
