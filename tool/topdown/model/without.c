// SPDX-License-Identifier: GPL-2.0
/* Names the parts that a PMU may lack, and gives a model the formulas that do without them. */
#include <string.h>

#include "topdown/model/data_files.h"
#include "util/alloc.h"
#include "util/strbuf.h"

/* Data files, plans' labels and recordings have these names. */
static const struct {
	const char *name;
	unsigned int flag;
} parts[] = {
	{ "perf_metrics", MODEL_NO_METRICS },
	{ "any_thread", MODEL_NO_ANY_THREAD },
	{ "offcore", MODEL_NO_OFFCORE },
	{ "frontend", MODEL_NO_FRONTEND },
};

char *model_without_format(unsigned int flags)
{
	STRBUF(words);

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (flags & parts[i].flag)
			strbuf_join(&words, " ", "%s", parts[i].name);
	return xstrdup(words.text);
}

bool model_without_parse(const char *words, unsigned int *flags)
{
	char word[DATA_MAX_WORD];

	while (data_word(&words, word)) {
		size_t i = 0;

		while (i < ARRAY_SIZE(parts) && strcmp(word, parts[i].name) != 0)
			i++;
		if (i == ARRAY_SIZE(parts))
			return false;
		*flags |= parts[i].flag;
	}
	return true;
}

unsigned int without_apply(struct model_data *data, unsigned int flags)
{
	unsigned int applied = 0;

	for (int i = 0; i < data->nr_symbols; i++) {
		struct model_symbol *symbol = &data->symbols[i];

		/* A node that was dropped stays so. */
		if (symbol->without & flags && (symbol->formula || symbol->encoding)) {
			symbol->formula = symbol->fallback;
			applied |= symbol->without;
		}
	}
	return applied;
}
