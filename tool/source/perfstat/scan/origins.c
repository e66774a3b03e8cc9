// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each word of the prefix by its position. It names origins if the same event comes under
 * two of its values, which are called tags. Their lines are mixed if a tag comes back other than
 * with a header. A clock or a line's number never comes back.
 */
#include "source/perfstat/scan/origins.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "source/perfstat/scan/scanner.h"
#include "util/alloc.h"

#define MAX_POSITIONS 12
#define MAX_TAGS 4096
/* With fewer, the word is more likely a serial number. */
#define LINES_PER_TAG 3

struct position {
	json_t *tags; /* the number of each, from 1 */
	char first[STAT_TAG_SIZE], second[STAT_TAG_SIZE];
	int last; /* the tag of the line before */
	size_t nr_lines;
	int tag_of[ORIGIN_SUBJECTS]; /* under which each came last; 0 if it has not */
	bool repeats;		     /* a subject came under two tags */
	int mixed_line;		     /* where a tag first came back; 0 if none did */
};

struct origins {
	const char *text;
	char *original; /* the same, with its prefixes */
	struct position positions[MAX_POSITIONS];
};

struct origins *origins_take_prefixes(char *text)
{
	char *original = xstrdup(text);
	struct origins *origins;

	blank_log_prefixes(text);
	if (!strcmp(text, original)) {
		free(original);
		return NULL;
	}
	origins = xcalloc(1, sizeof(*origins));
	origins->text = text;
	origins->original = original;
	for (int i = 0; i < MAX_POSITIONS; i++)
		origins->positions[i].tags = json_object();
	return origins;
}

static void add_tag(struct position *position, const char *word, int subject, int line)
{
	int tag = (int)json_integer_value(json_object_get(position->tags, word));
	int nr = (int)json_object_size(position->tags);

	if (tag && tag != position->last && subject != ORIGIN_HEADER)
		position->mixed_line = position->mixed_line ?: line;
	if (!tag && nr == MAX_TAGS)
		return;
	if (!tag) {
		tag = nr + 1;
		json_object_set_new_nocheck(position->tags, word, json_integer(tag));
		if (nr < 2)
			snprintf(nr ? position->second : position->first, STAT_TAG_SIZE, "%s",
				 word);
	}
	position->repeats |= position->tag_of[subject] && position->tag_of[subject] != tag;
	position->tag_of[subject] = position->last = tag;
	position->nr_lines++;
}

void origins_add(struct origins *origins, const char *own, int subject, int line)
{
	const char *end = origins->original + (own - origins->text), *word = end;
	char tag[STAT_TAG_SIZE];

	while (word > origins->original && word[-1] != '\n')
		word--;
	for (int i = 0; i < MAX_POSITIONS && (word += strspn(word, BLANKS ">")) < end; i++) {
		size_t length = MIN(word_length(word), (size_t)(end - word));

		if (word_may_be_origin(word, length)) {
			snprintf(tag, sizeof(tag), "%.*s", (int)length, word);
			add_tag(&origins->positions[i], tag, subject, line);
		}
		word += length;
	}
}

static int refuse(const struct position *position, const char *file, struct error *err)
{
	fail(err, EINVAL, "%.300s mixes the lines of '%s' and '%s'%s, from line %d on", file,
	     position->first, position->second,
	     json_object_size(position->tags) > 2 ? " and more" : "", position->mixed_line);
	return remedy(err, "Each is a run of its own. Pick out the lines of one, with grep.");
}

static bool names_origins(const struct position *position)
{
	return position->repeats &&
	       isalpha((unsigned char)position->first[*position->first == '[']) &&
	       position->nr_lines >= LINES_PER_TAG * json_object_size(position->tags);
}

int origins_finish(struct origins *origins, struct stat_table *table, struct error *err)
{
	int result = 0;

	if (!origins)
		return 0;
	for (struct position *at = origins->positions; at < origins->positions + MAX_POSITIONS;
	     at++) {
		if (!result && at->repeats && at->mixed_line)
			result = refuse(at, table->file, err);
		if (!table->origins[0][0] && names_origins(at)) {
			memcpy(table->origins[0], at->first, STAT_TAG_SIZE);
			memcpy(table->origins[1], at->second, STAT_TAG_SIZE);
		}
		json_decref(at->tags);
	}
	free(origins->original);
	free(origins);
	return result;
}
