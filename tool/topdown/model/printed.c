// SPDX-License-Identifier: GPL-2.0
/* Makes a model without formulas out of the tree that real ones share. */
#include "topdown/model/printed.h"

#include <string.h>

#include "topdown/model/data_files.h"
#include "util/strbuf.h"

#define NAME "PRINTED"

static bool is_wanted(const struct model_symbol *symbol, unsigned int tree)
{
	/* Skylake's two names are aliases of the present ones. */
	if (symbol->only_with == MODEL_BOTTLENECKS)
		return tree & PRINTED_BOTTLENECKS && !(tree & PRINTED_SMALL) &&
		       !strstr(symbol->name, "bottleneck_cache_");
	if (!symbol->level)
		return !strcmp(symbol->name, "frequency") || !strcmp(symbol->name, "utilisation");
	if (!strcmp(symbol->name, "tma_smt_contention"))
		return tree & PRINTED_SMT_CONTENTION;
	return strcmp(symbol->name,
		      tree & PRINTED_L3_MISS ? "tma_dram_bound" : "tma_l3_miss_bound") != 0;
}

/* A node exists only if it has a formula, so each gets one that never has a value. */
static int void_formulas(struct strbuf *text, unsigned int tree, struct error *err)
{
	struct model_data data = { 0 };
	int result = data_read(&data, &(struct model){ 0 }, text->text, err);

	for (int i = 0; i < data.nr_outline; i++) {
		const struct model_symbol *symbol = data.outline[i];

		if (is_wanted(symbol, tree))
			strbuf_add(text, "%s = 0 / 0\n", symbol->name);
		else if (symbol->formula && strcmp(symbol->name, "ipc") != 0)
			strbuf_add(text, "drop %s\n", symbol->name);
	}
	data_free(&data);
	return result;
}

struct model *model_load_printed(unsigned int tree, const char *pmu, struct error *err)
{
	STRBUF(text);

	strbuf_add(&text, "include %s\ninclude printed.inc\npmu %s\n",
		   tree & PRINTED_SMALL ? "smallcore.inc" : "common.inc\ninclude intel-tree.inc",
		   pmu);
	return void_formulas(&text, tree, err) ?
		       NULL :
		       model_load_text(NAME, text.text, MODEL_BOTTLENECKS, err);
}

bool model_is_printed(const struct model *model)
{
	return !strcmp(model->name, NAME);
}

bool model_is_second_type(const struct model *model)
{
	return !strcmp(model->pmu, "cpu_atom") || !strcmp(model->pmu, PRINTED_SECOND_PMU);
}
