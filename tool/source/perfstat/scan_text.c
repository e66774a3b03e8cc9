// SPDX-License-Identifier: GPL-2.0
/*
 * perf's default format:
 *
 *	[time] [CPU3 | S0 cpus | thread-pid] count [unit] event [cgroup] [# metric] [(share%)]
 */
#include <ctype.h>
#include <string.h>

#include "source/perfstat/scan.h"
#include "util/alloc.h"

#define DIGITS "0123456789"
#define MAX_WORDS 12

/* Cuts "(49.61%)" off the end, and returns its number. "( +- 0.67% )" is the spread of -r. */
static const char *cut_percent(char *text)
{
	char *end = text + strlen(text), *start;

	while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
		end--;
	if (end - text < 4 || end[-2] != '%' || !strchr(")]", end[-1]))
		return NULL;
	for (start = end - 2; start > text && strchr(DIGITS "., ", start[-1]); start--)
		;
	if (start == text || !strchr("([", start[-1]))
		return NULL;
	start[-1] = end[-2] = '\0';
	return start + strspn(start, " ");
}

/* Whether the word goes on past the space at @at: "21 958 894", "<not counted>", "x [cpu_core]". */
static bool goes_on(const char *word, const char *at, bool may_group)
{
	size_t digits = strspn(at + 1, DIGITS);

	if (*at != ' ')
		return false;
	if (word[0] == '<')
		return at[-1] != '>';
	if (at[1] == '[')
		return isalpha((unsigned char)at[2]);
	return may_group && (digits == 3 || digits == 2) &&
	       strspn(word, DIGITS " ") >= (size_t)(at - word);
}

static bool has_cpu_count(const char *label)
{
	enum place_kind kind = label_kind(label);

	return kind == PLACE_CORE || kind == PLACE_SOCKET || kind == PLACE_OTHER;
}

/* Returns -1 if there are more words than perf prints. */
static int split(char *text, char **words)
{
	int nr = 0;

	while (*(text += strspn(text, " \t")) && *text != '#' && *text != '(') {
		bool may_group = !nr || !has_cpu_count(words[nr - 1]);

		if (nr == MAX_WORDS)
			return -1;
		words[nr] = text;
		while (*(text += strcspn(text, " \t#")) && goes_on(words[nr], text, may_group))
			text++;
		nr++;
		if (*text == '#')
			*text = '\0';
		else if (*text)
			*text++ = '\0';
	}
	return nr;
}

static bool is_count(const char *word)
{
	if (word[0] == '<')
		return strncmp(word, "<not ", strlen("<not ")) == 0;
	return isdigit((unsigned char)word[word[0] == '-']) && label_kind(word) == PLACE_TOTAL;
}

static bool is_unit(const char *word)
{
	static const char *const units[] = { "msec", "ns", "Joules", "MiB", "Bytes", "C", "us" };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(word, units[i]))
			return true;
	return false;
}

/* Returns how many words come before the count. A thread's name may have spaces. */
static int take_label(char **words, int nr, struct entry *entry)
{
	int last = 0;

	if (!nr || is_count(words[0]))
		return 0;
	while (last + 1 < nr && label_kind(words[last]) == PLACE_TOTAL)
		last++;
	if (label_kind(words[last]) == PLACE_TOTAL)
		return nr;
	for (int i = 0; i < last; i++)
		words[i][strlen(words[i])] = ' ';
	entry->label = words[0];
	return last + 1 + (has_cpu_count(words[0]) && last + 2 < nr && is_count(words[last + 2]));
}

bool scan_text(char *text, struct stat_table *table, int line)
{
	struct entry entry = { .percent = cut_percent(text) };
	bool metric = strchr(text, '#');
	char *words[MAX_WORDS];
	int nr = split(text, words), at = 0;

	if (nr > 0 && is_timestamp(words[0]))
		entry.time = words[at++];
	/* An event's share of the time follows the last of its metrics. */
	if (at == nr && metric)
		stat_table_set_running(table, entry.percent);
	if (at >= nr)
		return false;
	at += take_label(words + at, nr - at, &entry);
	if (at >= nr && metric)
		stat_table_set_running(table, entry.percent);
	if (at + 2 > nr || !is_count(words[at]))
		return false;
	entry.count = words[at++];
	if (at + 1 < nr && is_unit(words[at]))
		entry.unit = words[at++];
	entry.event = words[at++];
	if (at < nr)
		entry.cgroup = words[at++];
	if (at < nr || !isalpha((unsigned char)entry.event[0]))
		return false;
	stat_table_add(table, &entry, line);
	return true;
}
