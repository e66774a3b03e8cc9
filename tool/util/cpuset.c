// SPDX-License-Identifier: GPL-2.0
/* Sets of CPU numbers. */
#include "util/cpuset.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define WORDS (CPUSET_MAX / 32)

void cpuset_add(struct cpuset *set, int cpu)
{
	if (cpu >= 0 && cpu < CPUSET_MAX)
		set->word[cpu / 32] |= 1U << (cpu % 32);
}

void cpuset_remove(struct cpuset *set, int cpu)
{
	if (cpu >= 0 && cpu < CPUSET_MAX)
		set->word[cpu / 32] &= ~(1U << (cpu % 32));
}

bool cpuset_has(const struct cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < CPUSET_MAX && (set->word[cpu / 32] >> (cpu % 32) & 1);
}

/* The first from @i on that has a CPU, or WORDS. On most machines nearly all are empty. */
static int next_word(const struct cpuset *set, int i)
{
	static const struct cpuset none;

	if (i >= WORDS || (!set->word[i] &&
			   !memcmp(&set->word[i], none.word, (WORDS - i) * sizeof(none.word[0]))))
		return WORDS;
	while (!set->word[i])
		i++;
	return i;
}

int cpuset_count(const struct cpuset *set)
{
	int count = 0;

	for (int i = next_word(set, 0); i < WORDS; i = next_word(set, i + 1))
		count += __builtin_popcount(set->word[i]);
	return count;
}

int cpuset_next(const struct cpuset *set, int from)
{
	uint32_t rest = from < CPUSET_MAX ? set->word[from / 32] >> (from % 32) : 0;
	int i;

	if (rest)
		return from + __builtin_ctz(rest);
	i = next_word(set, from / 32 + 1);
	return i < WORDS ? i * 32 + __builtin_ctz(set->word[i]) : -1;
}

struct cpuset cpuset_and(const struct cpuset *a, const struct cpuset *b)
{
	struct cpuset result = *a;

	for (int i = 0; i < WORDS; i++)
		result.word[i] &= b->word[i];
	return result;
}

struct cpuset cpuset_or(const struct cpuset *a, const struct cpuset *b)
{
	struct cpuset result = *a;

	for (int i = 0; i < WORDS; i++)
		result.word[i] |= b->word[i];
	return result;
}

struct cpuset cpuset_minus(const struct cpuset *a, const struct cpuset *b)
{
	struct cpuset result = *a;

	for (int i = 0; i < WORDS; i++)
		result.word[i] &= ~b->word[i];
	return result;
}

static bool take_number(const char **at, unsigned long *number)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtoul(*at, &end, 10);
	*at = end;
	return true;
}

/* Adds the "N" or "N-M" at *@at. Returns what is wrong with it, or NULL. */
static const char *take_range(struct cpuset *set, const char **at)
{
	unsigned long first, last;

	if (!take_number(at, &first))
		return "a CPU number is missing";
	last = first;
	if (**at == '-') {
		(*at)++;
		if (!take_number(at, &last))
			return "a range has no end";
	}
	if (last < first)
		return "a range runs backwards";
	if (last >= CPUSET_MAX)
		return "no machine has a CPU with so high a number";
	for (unsigned long cpu = first; cpu <= last; cpu++)
		cpuset_add(set, (int)cpu);
	return NULL;
}

int cpuset_parse(struct cpuset *set, const char *text, struct error *err)
{
	const char *at = text + strspn(text, " \t\n");
	const char *fault;

	memset(set, 0, sizeof(*set));
	if (!*at)
		return 0;
	while (!(fault = take_range(set, &at)) && *at == ',')
		at += 1 + strspn(at + 1, " ");
	if (!fault && at[strspn(at, " \t\n")])
		fault = "it holds something other than numbers, commas and dashes";
	if (!fault)
		return 0;
	fail_usage(err, "bad CPU list '%.200s': %s", text, fault);
	return remedy(err, "Write it like 0-15 or 0,2,8-11.");
}

static char *write_number(char *at, int number)
{
	if (number >= 10)
		at = write_number(at, number / 10);
	*at = (char)('0' + number % 10);
	return at + 1;
}

/* Every row of a report has two lists, which is too many for printf(). */
char *cpuset_format(const struct cpuset *set)
{
	char *text = xreallocarray(NULL, (size_t)cpuset_count(set) + 1, sizeof("8191,")),
	     *at = text;

	cpuset_for_each(cpu, set) {
		bool follows = cpuset_has(set, cpu - 1);

		if (follows && cpuset_has(set, cpu + 1))
			continue;
		if (at > text)
			*at++ = follows ? '-' : ',';
		at = write_number(at, cpu);
	}
	*at = '\0';
	return text;
}
