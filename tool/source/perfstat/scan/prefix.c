// SPDX-License-Identifier: GPL-2.0
/*
 * Finds what a log puts before each line. perf's header shows that exactly. Without one, it is
 * known by its look: a time of day, or a tag such as "[build]", "host:" or "web-1 |". Failing that,
 * it is what stands before the first line that can be read.
 */
#include <ctype.h>
#include <string.h>

#include "source/perfstat/scan/scanner.h"
#include "util/alloc.h"

#define MAX_PREFIX 256
#define MAX_WORDS 8
#define MAX_ROW 512
#define MAX_COMM 15
#define MAX_TRIED_LINES 200

/* The length of the prefix of @line that differs from @pattern only in numbers and blanks, or 0. */
static size_t match(const char *pattern, const char *line)
{
	const char *at = line;

	while (*(pattern += strspn(pattern, BLANKS))) {
		at += strspn(at, BLANKS);
		if (isdigit((unsigned char)*pattern) && isdigit((unsigned char)*at)) {
			pattern += strspn(pattern, DIGITS);
			at += strspn(at, DIGITS);
		} else if (*pattern++ != *at++) {
			return 0;
		}
	}
	return at > line && (strchr(BLANKS "\n", *at) || at[-1] == ':') ? at - line : 0;
}

static bool has_time_of_day(const char *word, size_t length)
{
	for (size_t i = 1; i + 6 <= length; i++)
		if (word[i] == ':' && isdigit((unsigned char)word[i - 1]) &&
		    strspn(word + i + 1, DIGITS) == 2 && word[i + 3] == ':' &&
		    strspn(word + i + 4, DIGITS) == 2)
			return true;
	return false;
}

static bool is_level(const char *word, size_t length)
{
	static const char *const levels[] = { "INFO",  "DEBUG",	 "TRACE",  "WARN", "WARNING",
					      "ERROR", "stdout", "stderr", "F",	   "AM",
					      "PM",    "UTC",	 "-" };

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (length == strlen(levels[i]) && !strncmp(word, levels[i], length))
			return true;
	return false;
}

/* A thread's name may look like a tag. */
static bool starts_with_thread(const char *text)
{
	for (size_t i = 0; i <= MAX_COMM && !strchr("\n", text[i]); i++) {
		const char *end = text + i + 1, *next;

		if (text[i] != '-' || !isdigit((unsigned char)*end))
			continue;
		end += strspn(end, DIGITS);
		next = *end && strchr(",;", *end) ? end + 1 : end + strspn(end, BLANKS);
		if (next > end &&
		    (isdigit((unsigned char)*next) || (*next && strchr("<#,", *next))))
			return true;
	}
	return false;
}

size_t word_length(const char *word)
{
	size_t bracketed = *word == '[' ? strcspn(word, "]\n") : 0;

	return bracketed + strcspn(word + bracketed, BLANKS "\n");
}

static bool is_day_or_month(const char *word, size_t length)
{
	static const char names[] = "MonTueWedThuFriSatSunJanFebMarAprMayJunJulAugSepOctNovDec";

	return length == 3 && isupper((unsigned char)*word) &&
	       memmem(names, strlen(names), word, 3);
}

bool word_may_be_origin(const char *word, size_t length)
{
	size_t start = strspn(word, "[(<#"), core = strcspn(word + start, "])>:,\n" BLANKS);

	if (start >= length || has_time_of_day(word, length) || is_level(word + start, core) ||
	    is_day_or_month(word + start, core))
		return false;
	if (isalpha((unsigned char)word[start]))
		return true;
	/* The number of a rank or a build's step, or an address. */
	return isdigit((unsigned char)word[start]) &&
	       (word[length - 1] == ':' ||
		(start && strspn(word + start, DIGITS "]") >= length - start));
}

/* Whether the word is one that perf's or toplev's own line may begin with. A day is not. */
static bool begins_row(const char *word, size_t length)
{
	const char *next = word + length + strspn(word + length, BLANKS);

	if (memmem(word, length, "{\"", 2) || memmem(word, length, ",,", 2) ||
	    memmem(word, length, ";;", 2))
		return true;
	if (strchr("<#{\"%", *word) || !strncmp(word, "FE ", 3) || !strncmp(word, "BE", 2) ||
	    !strncmp(word, "BAD ", 4) || !strncmp(word, "RET ", 4))
		return true;
	return strspn(word, DIGITS ".,'") >= length && !has_time_of_day(next, word_length(next));
}

/*
 * "took: 5 cycles" is a program's own output. perf pads its text, and its other forms have marks.
 */
static bool is_perfs(const char *text)
{
	size_t length = strcspn(text += strspn(text, BLANKS), "\n");

	return memmem(text, length, "  ", 2) || strcspn(text, "#%\"\t;|\n") < length ||
	       memmem(text, length, ",,", 2) || memmem(text, length, " seconds ", 9) ||
	       strspn(text, DIGITS ".,-") == length || strcspn(text, BLANKS "\n") == length;
}

static size_t guess(const char *line)
{
	const char *word = line + strspn(line, BLANKS ">"), *end = line;

	for (int i = 0; i < MAX_WORDS && !strchr("\n", *word); i++) {
		size_t length = word_length(word);
		const char *next = word + length + strspn(word + length, BLANKS);
		bool timed = has_time_of_day(word, length) && !strchr(",;", word[length - 1]);

		if (!timed && !has_time_of_day(next, word_length(next)) &&
		    (begins_row(word, length) || starts_with_thread(word)))
			break;
		if (timed || (strchr(":|]>", word[length - 1]) && (i || *next != '\n')) ||
		    (is_level(word, length) && (end > line || length > 2)))
			end = word + length;
		word = next;
	}
	/* A table may have bars between its cells. */
	if (end > line && end[-1] == '|' && memchr(line, '|', end - line) != end - 1)
		return 0;
	return is_perfs(end) ? end - line : 0;
}

/* What precedes a header or a row is a prefix only if the next line has it too. */
static void learn(const char *line, const char *own, char pattern[MAX_PREFIX])
{
	const char *next = strchrnul(own, '\n');

	snprintf(pattern, MAX_PREFIX, "%.*s", (int)(own - line), line);
	if (!match(pattern, next + strspn(next, BLANKS "\n")))
		*pattern = '\0';
}

/* Any word after a number passes for an event. */
static bool is_telling(const char *name)
{
	return strpbrk(name, "._-/") || strstr(name, "cycles") || strstr(name, "instructions") ||
	       strstr(name, "slots");
}

/* Whether the line at @text is a well-formed count or figure, as text or CSV. */
static bool is_count_row(const char *text)
{
	AUTO_FREE char *line = xasprintf("%.*s", (int)strnlen(text, MAX_ROW), text);
	AUTO_FREE struct fields *fields = xcalloc(1, sizeof(*fields));
	struct stat_table table;
	struct scanner scanner = { .table = &table, .line = 1 };
	bool found;

	*strchrnul(line, '\n') = '\0';
	stat_table_init(&table, "");
	fields_split(fields, line, *(strpbrk(line, ";\t|") ?: ","));
	if (!scan_csv(&scanner, fields))
		scan_text(&scanner, line + strspn(line, BLANKS));
	found = table.nr_samples && !table.names->malformed.line && is_telling(table.names->text);
	stat_table_free(&table);
	return found;
}

static bool is_row(const char *text)
{
	return !strncmp(text, "{\"", 2) || is_count_row(text);
}

/* Returns false if no part of @line is a row. */
static bool learn_from_row(const char *line, char pattern[MAX_PREFIX])
{
	const char *own = line + guess(line);

	if (is_perfs(own) && is_row(own + strspn(own, BLANKS ">")))
		return true;
	for (const char *at = line + 1; at < line + MAX_PREFIX && !strchr("\n", *at); at++) {
		/* Not a part of a number that has spaces between its thousands. */
		if (!strchr(BLANKS ":", at[-1]) || strchr(BLANKS, *at) ||
		    line + strspn(line, BLANKS DIGITS) >= at || !is_perfs(at) || !is_row(at))
			continue;
		learn(line, at, pattern);
		return *pattern;
	}
	return false;
}

static void learn_from_rows(const char *text, char pattern[MAX_PREFIX])
{
	for (int i = 0; i < MAX_TRIED_LINES && *text; i++) {
		if (*text != '\n' && learn_from_row(text, pattern))
			return;
		text = strchrnul(text, '\n');
		text += *text == '\n';
	}
}

static bool has_prefix(const char *text, const char *header)
{
	while (header > text && strchr(BLANKS ">", header[-1]))
		header--;
	return header > text && header[-1] != '\n';
}

/* Where a header has no prefix, "took:  5  cycles" is the program's own output. */
void blank_log_prefixes(char *text)
{
	const char *header = strstr(text, PERF_HEADER);
	bool may_guess = !header || has_prefix(text, header);
	char pattern[MAX_PREFIX] = "";

	if (!header)
		learn_from_rows(text, pattern);
	for (char *end; *text; text = end + (*end == '\n')) {
		end = strchrnul(text, '\n');
		header = memmem(text, end - text, PERF_HEADER, strlen(PERF_HEADER));
		if (header) {
			learn(text, header, pattern);
			may_guess = has_prefix(text, header);
		} else {
			memset(text, ' ', match(pattern, text) ?: may_guess ? guess(text) : 0);
		}
	}
}
