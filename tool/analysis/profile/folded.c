// SPDX-License-Identifier: GPL-2.0
/* Writes and reads folded stacks. */

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/profile/stacks.h"
#include "util/alloc.h"
#include "util/escape.h"

#define MAX_COUNT 1e30

static void put_name(FILE *out, const char *name)
{
	char *plain = escape_utf8(name);

	for (const char *at = plain; *at; at++)
		fputc(*at == ';' ? ':' : *at, out);
	free(plain);
}

void folded_write(FILE *out, const struct stacks *stacks)
{
	const char **path = xcalloc(stacks->depth + 1, sizeof(*path));

	for (const struct frame *frame = stacks->root.child; frame;
	     frame = frame_next(frame, true)) {
		path[frame->depth] = frame->name;
		if (frame->self[RUN_AFTER] <= 0)
			continue;
		for (int depth = 1; depth <= frame->depth; depth++) {
			put_name(out, path[depth]);
			fputc(depth < frame->depth ? ';' : ' ', out);
		}
		fprintf(out, "%.0f\n", frame->self[RUN_AFTER]);
	}
	free(path);
}

/* Returns what is wrong with the line, or NULL. */
static const char *add_line(char *line, enum run_index run, struct stacks *stacks,
			    struct names *names)
{
	char *space = strrchr(line, ' '), *end = NULL;
	struct frame *frame = &stacks->root;
	double count = space ? strtod(space + 1, &end) : NAN;

	if (!(count >= 0 && count < MAX_COUNT) || end == space + 1 || *end || space == line)
		return "this is not a folded stack, such as 'main;work 12'";
	*space = '\0';
	while (line && frame)
		frame = stacks_enter(stacks, frame, names_add(names, strsep(&line, ";")));
	if (!frame)
		return "there are too many stacks for the memory limit, which --memory raises";
	stacks_add(frame, run, count);
	return NULL;
}

int folded_read(const char *path, enum run_index run, struct stacks *stacks, struct names *names,
		struct error *err)
{
	FILE *file = fopen(path, "re");
	const char *problem = NULL;
	size_t room = 0, number = 0;
	char *line = NULL;
	int code;

	if (!file)
		return fail(err, errno, "cannot open %.300s: %s", path, strerror(errno));
	while (!problem && getline(&line, &room, file) > 0) {
		number++;
		line[strcspn(line, "\r\n")] = '\0';
		if (line[0])
			problem = add_line(line, run, stacks, names);
	}
	code = ferror(file) ? errno : 0;
	free(line);
	fclose(file);
	if (code)
		return fail(err, code, "cannot read %.300s: %s", path, strerror(code));
	if (problem)
		fail(err, EINVAL, "%.300s, line %zu: %s", path, number, problem);
	else if (stacks->root.total[run] <= 0)
		fail(err, EINVAL, "%.300s holds no samples", path);
	else
		return 0;
	return remedy(err, "'tmactl profile --folded FILE' writes such a file.");
}
