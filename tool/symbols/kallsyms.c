// SPDX-License-Identifier: GPL-2.0
/* The list has no sizes, so a symbol ends where the next begins, within reason. */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "source/record.h"
#include "symbols/object.h"

#define PAGE 4096
#define MAX_MODULE_SYMBOL (256 << 10)

/* The linker's marks share their address with the first real symbol after them. */
static uint32_t rank_of(char type, const char *name)
{
	static const char *const marks[] = { "__start", "__stop", "__end",  "__bss_",
					     "__init_", "_text",  "_stext", "_etext",
					     "_sdata",	"_edata", NULL };

	if (name[0] != '_')
		return 4 + !!isupper(type);
	for (int i = 0; marks[i]; i++)
		if (!strncmp(name, marks[i], strlen(marks[i])))
			return 0;
	return strstr(name, "_text_") || !strncmp(name, "__ia32_", strlen("__ia32_")) ?
		       1 :
		       2 + !!isupper(type);
}

static const char *module_of(const struct symtab *symtab, const struct symbol *symbol)
{
	return strchrnul(symtab_name(symtab, symbol), '\t');
}

/* Memory after the kernel's image, or after a module, is someone else's. */
static uint64_t size_before(const struct symtab *symtab, const struct symbol *symbol,
			    const struct symbol *next)
{
	const char *module = module_of(symtab, symbol);
	uint64_t gap = next ? next->start - symbol->start : UINT64_MAX,
		 rest = PAGE - symbol->start % PAGE;

	if (!next || strcmp(module, module_of(symtab, next)) != 0)
		return !module[0] ? 0 : gap < rest ? gap : rest;
	return module[0] && gap > MAX_MODULE_SYMBOL ? rest : gap;
}

static void infer_sizes(struct symtab *symtab)
{
	const struct symbol *next = NULL;

	for (size_t i = symtab->nr; i--;) {
		struct symbol *symbol = &symtab->at[i];

		if (i + 1 < symtab->nr && symbol[1].start != symbol->start)
			next = symbol + 1;
		symbol->size = symbol->rank ? size_before(symtab, symbol, next) : 0;
	}
}

void kallsyms_read(struct kallsyms *kallsyms, FILE *file)
{
	char *line = NULL, *rest;
	size_t room = 0;

	*kallsyms = (struct kallsyms){ 0 };
	while (file && getline(&line, &room, file) > 0) {
		uint64_t address = strtoull(line, &rest, 16);
		char *name = rest + 3;

		/* Per-CPU variables are listed by their offsets. */
		if (!is_kernel_address(address) || strnlen(rest, 4) < 4)
			continue;
		*strchrnul(name, '\n') = '\0';
		if (!kallsyms->text && !strcmp(name, "_stext"))
			kallsyms->text = address;
		kallsyms->has_data |= !strcmp(name, "init_task");
		symtab_add(&kallsyms->symtab, address, 0, name, rank_of(rest[1], name));
	}
	free(line);
	kallsyms->hidden = !kallsyms->symtab.nr;
	symtab_sort(&kallsyms->symtab);
	infer_sizes(&kallsyms->symtab);
}
