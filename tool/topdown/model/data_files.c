// SPDX-License-Identifier: GPL-2.0
/* Splits data files into statements, and files each under the name that it is about. */
#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "topdown/model/data_files.h"
#include "util/alloc.h"

#define MAX_INCLUDES 64
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
#define INDEX_SIZE (2 * DATA_MAX_SYMBOLS)

struct reader {
	struct model_data *data;
	struct model *model;
	struct model_symbol *subject; /* of the last "about" */
	struct error *err;
};

static int read_text(struct reader *reader, const char *text);

bool data_word(const char **text, char word[DATA_MAX_WORD])
{
	const char *start = *text + strspn(*text, " ");
	size_t length = strcspn(start, " ");

	*text = start + length;
	if (length >= DATA_MAX_WORD)
		length = DATA_MAX_WORD - 1;
	memcpy(word, start, length);
	word[length] = '\0';
	return length > 0;
}

double data_number(const char *text, char **end)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	double number = strtod_l(text, end, plain);

	freelocale(plain);
	return number;
}

bool data_range(const char *word, unsigned long *first, unsigned long *last)
{
	char *end;

	if (!isdigit((unsigned char)*word))
		return false;
	*first = *last = strtoul(word, &end, 0);
	if (*end == '-' && isdigit((unsigned char)end[1]))
		*last = strtoul(end + 1, &end, 0);
	return !*end && *first <= *last;
}

const char *data_value(const char *word, const char *key)
{
	size_t length = strlen(key);

	return !strncmp(word, key, length) && word[length] == '=' ? word + length + 1 : NULL;
}

int data_vendor(const char *word)
{
	static const char *const names[] = {
		[MODEL_VENDOR_INTEL] = "intel",
		[MODEL_VENDOR_AMD] = "amd",
		[MODEL_VENDOR_ARM] = "arm",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(word, names[i]))
			return i;
	return -1;
}

/*
 * Where @name is in the index, or would go. glibc's hsearch() hashes little more than the first
 * eight letters, which most events and nodes share, and so took a fifth of the time to load a
 * model.
 */
static struct model_symbol **place_of(const struct model_data *data, const char *name)
{
	size_t length = strlen(name);
	uint64_t head = 0, tail = 0, hash;
	struct model_symbol **place;

	if (length >= sizeof(head)) {
		memcpy(&head, name + (length - sizeof(head)) / 2, sizeof(head));
		memcpy(&tail, name + length - sizeof(tail), sizeof(tail));
	} else {
		memcpy(&head, name, length);
	}
	hash = ((head + length) * GOLDEN_RATIO ^ tail) * GOLDEN_RATIO >> 48;
	while (*(place = &data->index[hash++ % INDEX_SIZE]))
		if (!strcmp((*place)->name, name))
			break;
	return place;
}

struct model_symbol *data_find(const struct model_data *data, const char *name)
{
	return *place_of(data, name);
}

struct model_symbol *data_find_any_case(const struct model_data *data, const char *name)
{
	struct model_symbol *symbol = data_find(data, name);

	for (int i = 0; !symbol && i < data->nr_symbols; i++)
		if (!strcasecmp(data->symbols[i].name, name))
			symbol = &data->symbols[i];
	return symbol;
}

/* Cuts the first word off *@line, which then starts at the next one. */
static char *cut_word(char **line)
{
	char *word = *line;
	char *end = word + strcspn(word, " ");

	*line = end + strspn(end, " ");
	*end = '\0';
	return word;
}

static struct model_symbol *intern(struct reader *reader, char *name)
{
	struct model_data *data = reader->data;
	struct model_symbol **place = place_of(data, name);
	struct model_symbol *symbol = &data->symbols[data->nr_symbols];

	if (*place)
		return *place;
	if (!*name || data->nr_symbols == DATA_MAX_SYMBOLS) {
		fail(reader->err, 0, *name ? "there are too many names" : "a name is missing");
		return NULL;
	}
	data->nr_symbols++;
	*place = symbol;
	*symbol = (struct model_symbol){
		.name = name, .node = MODEL_NONE, .op = MODEL_NONE, .latency_op = MODEL_NONE
	};
	return symbol;
}

static int read_count(struct reader *reader, const char *word, int min, int max, int *count)
{
	unsigned long first, last;

	if (!data_range(word, &first, &last) || first != last || first < (unsigned long)min ||
	    first > (unsigned long)max)
		return fail(reader->err, 0, "'%s' is not a number from %d to %d", word, min, max);
	*count = first;
	return 0;
}

static int read_include(struct reader *reader, char *rest)
{
	const char *text = builtin_text(rest);

	if (!text)
		return fail(reader->err, 0, "there is no file '%s' to include", rest);
	return read_text(reader, text);
}

static int read_vendor(struct reader *reader, char *rest)
{
	int vendor = data_vendor(rest);

	if (vendor < 0)
		return fail(reader->err, 0, "there is no vendor '%s'", rest);
	reader->model->vendor = vendor;
	return 0;
}

static int read_kernel(struct reader *reader, char *rest)
{
	const char *major = strsep(&rest, ".");

	if (read_count(reader, major, 2, 99, &reader->model->kernel_major))
		return -1;
	return read_count(reader, rest ? rest : "", 0, 99, &reader->model->kernel_minor);
}

static int read_counters(struct reader *reader, char *rest)
{
	const char *with_smt;

	if (read_count(reader, cut_word(&rest), 1, 31, &reader->model->nr_counters))
		return -1;
	reader->data->smt_counters = reader->model->nr_counters;
	if (!*rest)
		return 0;
	with_smt = data_value(rest, "smt");
	return read_count(reader, with_smt ? with_smt : rest, 1, 31, &reader->data->smt_counters);
}

static int declare(struct reader *reader, char *rest, int level, unsigned int only_with)
{
	struct model_symbol *symbol = intern(reader, cut_word(&rest));

	if (!symbol)
		return -1;
	if (!symbol->shape)
		*APPEND(reader->data->outline, reader->data->nr_outline) = symbol;
	symbol->shape = rest;
	symbol->level = level;
	symbol->only_with = only_with;
	return 0;
}

static int read_node(struct reader *reader, char *rest)
{
	int level = 0;

	if (read_count(reader, cut_word(&rest), 1, MODEL_MAX_LEVEL, &level))
		return -1;
	return declare(reader, rest, level, 0);
}

static int read_info(struct reader *reader, char *rest)
{
	return declare(reader, rest, 0, 0);
}

static int read_extra(struct reader *reader, char *rest)
{
	return declare(reader, rest, 0, MODEL_EXTRAS);
}

static int read_bottleneck(struct reader *reader, char *rest)
{
	return declare(reader, rest, 0, MODEL_BOTTLENECKS);
}

static int read_drop(struct reader *reader, char *rest)
{
	while (*rest) {
		const char *name = cut_word(&rest);
		struct model_symbol *symbol = data_find(reader->data, name);

		if (!symbol || !symbol->formula)
			return fail(reader->err, 0, "there is no formula '%s' to drop", name);
		symbol->formula = NULL;
	}
	return 0;
}

/* "without PART NAME = FORMULA", after the event or formula that it stands in for. */
static int read_without(struct reader *reader, char *rest)
{
	const char *part = cut_word(&rest), *name = cut_word(&rest);
	struct model_symbol *symbol = data_find(reader->data, name);
	unsigned int flag = 0;

	if (!model_without_parse(part, &flag) || !flag)
		return fail(reader->err, 0, "a PMU has no part '%s' to do without", part);
	if (!symbol || (!symbol->formula && !symbol->encoding))
		return fail(reader->err, 0, "there is no formula or event '%s' to replace", name);
	if (*rest != '=')
		return fail(reader->err, 0, "'=' is expected after 'without %s %s'", part, name);
	symbol->without = flag;
	symbol->fallback = rest + 1 + strspn(rest + 1, " ");
	return 0;
}

static int read_width(struct reader *reader, char *rest)
{
	return read_count(reader, rest, 1, 64, &reader->model->width);
}

static int read_offcore(struct reader *reader, char *rest)
{
	return read_count(reader, rest, 0, 2, &reader->model->nr_offcore);
}

/* For a statement "KEYWORD NAME TEXT", where the text belongs in @symbol; else NULL. */
static const char **field_of_name(struct model_symbol *symbol, const char *keyword)
{
	if (!strcmp(keyword, "event"))
		return &symbol->encoding;
	if (!strcmp(keyword, "about"))
		return &symbol->title;
	if (!strcmp(keyword, "locate"))
		return &symbol->locate;
	if (!strcmp(keyword, "alias"))
		return &symbol->alias;
	return strcmp(keyword, "latency") == 0 ? &symbol->latency : NULL;
}

/* Likewise for "KEYWORD TEXT". */
static const char **field_of_text(struct reader *reader, const char *keyword)
{
	struct model_symbol *subject = reader->subject;

	if (subject && !strcmp(keyword, "phrase"))
		return &subject->phrase;
	if (subject && !strcmp(keyword, "means"))
		return &subject->means;
	if (subject && !strcmp(keyword, "try"))
		return &subject->advice;
	if (subject && !strcmp(keyword, "deeper"))
		return &subject->deeper;
	if (subject && !strcmp(keyword, "see"))
		return &subject->see;
	if (subject && !strcmp(keyword, "traits"))
		return &subject->traits;
	if (!strcmp(keyword, "title"))
		return &reader->model->title;
	if (!strcmp(keyword, "source"))
		return &reader->model->credit;
	if (!strcmp(keyword, "pmu"))
		return &reader->model->pmu;
	if (!strcmp(keyword, "note"))
		return APPEND(reader->data->notes, reader->data->nr_notes);
	return NULL;
}

static int read_keyword(struct reader *reader, const char *keyword, char *rest)
{
	static const struct {
		const char *keyword;
		int (*read)(struct reader *reader, char *rest);
	} statements[] = {
		{ "node", read_node },	       { "info", read_info },
		{ "extra", read_extra },       { "drop", read_drop },
		{ "include", read_include },   { "vendor", read_vendor },
		{ "kernel", read_kernel },     { "width", read_width },
		{ "counters", read_counters }, { "offcore_registers", read_offcore },
		{ "without", read_without },   { "bottleneck", read_bottleneck },
	};

	for (size_t i = 0; i < ARRAY_SIZE(statements); i++)
		if (!strcmp(keyword, statements[i].keyword))
			return statements[i].read(reader, rest);
	if (!strcmp(keyword, "core_slots"))
		reader->model->core_slots = true;
	else if (!strcmp(keyword, "no_smt"))
		reader->data->no_smt = true;
	else if (strcmp(keyword, "cpu") != 0) /* which builtin.c reads */
		return fail(reader->err, 0, "there is no statement '%s'", keyword);
	return 0;
}

static int read_statement(struct reader *reader, char *rest)
{
	char *first = cut_word(&rest);
	struct model_symbol any, *symbol;
	const char **field;

	if (*rest == '=') {
		symbol = intern(reader, first);
		if (!symbol)
			return -1;
		symbol->formula = rest + 1 + strspn(rest + 1, " ");
		symbol->without = 0; /* the fallback was for the formula that this one replaces */
		return 0;
	}
	if (field_of_name(&any, first)) {
		symbol = intern(reader, cut_word(&rest));
		if (!symbol)
			return -1;
		field = field_of_name(symbol, first);
		if (field == &symbol->title)
			reader->subject = symbol;
	} else {
		field = field_of_text(reader, first);
	}
	if (!field)
		return read_keyword(reader, first, rest);
	*field = rest;
	return 0;
}

/* Cuts off the statement at *@text, joining to it the lines that start with a tab. */
static char *cut_statement(char **text)
{
	char *statement = *text;
	char *end = strchrnul(statement, '\n');
	char *next = end;

	while (next[0] == '\n' && next[1] == '\t') {
		char *line = next + 2;

		next = strchrnul(line, '\n');
		*end++ = ' ';
		memmove(end, line, next - line);
		end += next - line;
	}
	*text = *next ? next + 1 : next;
	*end = '\0';
	return statement;
}

static int read_text(struct reader *reader, const char *text)
{
	char *copy;

	if (reader->data->nr_texts == MAX_INCLUDES)
		return fail(reader->err, 0, "too many files are included");
	copy = xstrdup(text);
	*APPEND(reader->data->texts, reader->data->nr_texts) = copy;
	while (*copy) {
		char *statement = cut_statement(&copy);

		if (*statement && *statement != '#' && read_statement(reader, statement))
			return -1;
	}
	return 0;
}

int data_read(struct model_data *data, struct model *model, const char *text, struct error *err)
{
	struct reader reader = { .data = data, .model = model, .err = err };

	data->symbols = xreallocarray(NULL, DATA_MAX_SYMBOLS, sizeof(*data->symbols));
	data->index = xcalloc(INDEX_SIZE, sizeof(struct model_symbol *));
	return read_text(&reader, text);
}

void data_free(struct model_data *data)
{
	for (int i = 0; i < data->nr_texts; i++)
		free(data->texts[i]);
	free(data->index);
	free(data->texts);
	free(data->notes);
	free(data->outline);
	free(data->symbols);
}
