// SPDX-License-Identifier: GPL-2.0
/* Writes and reads folded stacks. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/profile/stacks.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/plain.h"

#define MAX_COUNT 1e30
#define MAX_MIB 256
#define BLANKS " \t"
#define HOW_TO_MAKE "'tmactl profile --folded FILE' writes such a file."

struct parser {
	enum run_index run;
	struct stacks *stacks;
	struct names *names;
	size_t line, nr_stacks;
	size_t nr_numbered, first_numbered; /* stacks whose last name ends in a word of digits */
};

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

static void trim_end(char *text)
{
	for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
		*--end = '\0';
}

/* Where the last word of @text begins, if it is a count and not the only word. */
static char *find_count(char *text, double *count)
{
	char *word = text + strlen(text), *end;

	while (word > text && !strchr(BLANKS, word[-1]))
		word--;
	if (word == text || word[strspn(word, "0123456789.eE+")])
		return NULL;
	*count = strtod(word, &end);
	return !*end && *count < MAX_COUNT ? word : NULL;
}

/* Returns what is wrong with the line, or NULL. */
static const char *add_line(struct parser *parser, char *line)
{
	struct frame *frame = &parser->stacks->root;
	double count, another;
	char *word;

	line += strspn(line, BLANKS);
	trim_end(line);
	if (!*line || !strncmp(line, "# ", 2))
		return NULL;
	word = find_count(line, &count);
	if (!word)
		return "this is not a folded stack, such as 'main;work 12'";
	*word = '\0';
	trim_end(line);
	parser->nr_stacks++;
	if (find_count(line, &another) && !parser->nr_numbered++)
		parser->first_numbered = parser->line;
	while (line && frame)
		frame = stacks_enter(parser->stacks, frame,
				     names_add(parser->names, strsep(&line, ";")));
	if (!frame)
		return "there are too many stacks for the memory limit, which --memory raises";
	stacks_add(frame, parser->run, count);
	return NULL;
}

static int parse(struct parser *parser, char *text, const char *path, struct error *err)
{
	while (text) {
		const char *problem;

		parser->line++;
		problem = add_line(parser, strsep(&text, "\n"));
		if (problem) {
			fail(err, EINVAL, "%.300s, line %zu: %s", path, parser->line, problem);
			return remedy(err, HOW_TO_MAKE);
		}
	}
	if (parser->nr_stacks && parser->nr_numbered == parser->nr_stacks) {
		fail(err, EINVAL, "%.300s has two columns of counts, so it holds two runs already",
		     path);
		return remedy(err, "Give each run as a file of its own, with one count on a line.");
	}
	if (parser->stacks->root.total[parser->run] <= 0) {
		fail(err, EINVAL, "%.300s holds no samples", path);
		return remedy(err, HOW_TO_MAKE);
	}
	if (parser->nr_numbered)
		notice("%.300s, line %zu ends in two numbers: the first is taken as part of a name",
		       path, parser->first_numbered);
	return 0;
}

static char *load(const char *path, struct error *err)
{
	FILE *file = fopen(path, "re");
	AUTO_FREE char *bytes = NULL;
	size_t size = 0;

	if (!file) {
		fail(err, errno, "cannot open %.300s: %s", path, strerror(errno));
		return NULL;
	}
	bytes = plain_load(file, "", &size, (size_t)MAX_MIB << 20);
	if (!bytes && errno == EFBIG) {
		fail(err, EFBIG, "%.300s is larger than %d MiB, the most that --diff reads", path,
		     MAX_MIB);
		remedy(err, "Keep only the stacks of one process, or leave out the rarest.");
	} else if (!bytes) {
		fail(err, errno, "cannot read %.300s: %s", path, strerror(errno));
	}
	fclose(file);
	return bytes ? plain_text(bytes, size) : NULL;
}

int folded_read(const char *path, enum run_index run, struct stacks *stacks, struct names *names,
		struct error *err)
{
	struct parser parser = { .run = run, .stacks = stacks, .names = names };
	AUTO_FREE char *text = load(path, err);

	return text ? parse(&parser, text, path, err) : -1;
}
