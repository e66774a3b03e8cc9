// SPDX-License-Identifier: GPL-2.0
/* Says what a line is: its mapping, its variable, or the kind of lock in it. */
#include <inttypes.h>

#include "analysis/lines/accesses.h"

/* A line can hold several variables. It goes by the one whose loads suffer most. */
static void name_symbol(const struct named_access *accesses, size_t nr, struct line *line)
{
	double loads[LINE_SIZE] = { 0 }, most = -1;

	for (size_t i = 0; i < nr; i++) {
		const struct access *access = accesses[i].sized.access;
		const struct datum *datum = &accesses[i].datum;
		double *sum = &loads[datum->offset < access->key.offset ?
					     access->key.offset - datum->offset :
					     0];

		if (!datum->symbol)
			continue;
		*sum += access->key.store ? 0 : access->lost + access->events;
		if (*sum > most) {
			most = *sum;
			line->symbol = datum->symbol;
			line->symbol_offset = (int64_t)datum->offset - access->key.offset;
			line->mapping = datum->object;
		}
	}
}

static const char *title_of(const struct line *line, struct names *names)
{
	if (line->symbol && line->symbol_offset > 0)
		return names_format(names, "%s+%" PRId64, line->symbol, line->symbol_offset);
	if (line->symbol)
		return line->symbol;
	if (line->memory == LINE_KERNEL)
		return names_format(names, "kernel %s at 0x%" PRIx64, line->lock ?: "memory",
				    line->address + line->lock_offset);
	if (line->memory == LINE_SHARED)
		return names_format(names, "shared %s+0x%" PRIx64, names_base(line->mapping),
				    line->file_offset);
	return names_format(names, "%s of %s at 0x%" PRIx64, names_base(line->mapping),
			    line->process, line->address);
}

static void place(const struct cacheline *entry, const struct locks *locks, struct symbols *symbols,
		  struct names *names, struct line *line)
{
	const struct data_place *where = &entry->place;

	line->address = entry->address;
	line->mapping = where->mapping ? symbols_object_path(symbols, where->mapping) :
			where->id.kind == MEMORY_PRIVATE ? "[anon]" :
							   "[unknown]";
	if (where->id.kind == MEMORY_KERNEL) {
		line->memory = LINE_KERNEL;
		line->lock = locks_find(locks, entry->address, &line->lock_offset);
		return;
	}
	line->memory = where->id.kind == MEMORY_PRIVATE ? LINE_PRIVATE : LINE_SHARED;
	line->file_offset = line->memory == LINE_SHARED ? where->id.offset : 0;
	line->pid = entry->pid;
	line->process = names_add(names, entry->process);
}

/* Without a symbol, the lock's own type still names its fields. */
static void name_lock_fields(struct symbols *symbols, const struct line *line,
			     struct named_access *accesses, size_t nr)
{
	for (size_t i = 0; line->lock && i < nr; i++) {
		int offset = (int)accesses[i].sized.access->key.offset - line->lock_offset;

		if (!accesses[i].datum.field && offset >= 0)
			symbols_kernel_field(symbols, locks_type(line->lock), offset,
					     accesses[i].sized.size, &accesses[i].datum);
	}
}

void line_name(const struct evidence *evidence, const struct cacheline *entry,
	       struct named_access *accesses, size_t nr, struct names *names, struct line *line)
{
	place(entry, &evidence->locks, evidence->symbols, names, line);
	name_symbol(accesses, nr, line);
	name_lock_fields(evidence->symbols, line, accesses, nr);
	if (line->memory == LINE_KERNEL && !line->symbol)
		line->nameless = symbols_why_nameless(evidence->symbols, line->address);
	line->title = title_of(line, names);
}
