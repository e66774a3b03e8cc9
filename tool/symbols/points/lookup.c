// SPDX-License-Identifier: GPL-2.0
/* A large program has a million symbols, so only those that hold the name's end are demangled. */
#include "symbols/points/lookup.h"

#include <dwarf.h>
#include <string.h>

#include "util/alloc.h"
#include "util/bytes.h"
#include "util/spelling.h"

#define NOTE_STAPSDT 3
#define NEAR 2

struct search {
	const char *name, *last_part;
	bool loose;
	struct names *names;
	struct matches *matches;
	struct few_names *near;
};

void few_names_add(struct few_names *few, const char *name)
{
	for (int i = 0; i < few->nr; i++)
		if (few->at[i] == name)
			return;
	if (few->nr < MOST_NAMES)
		few->at[few->nr++] = name;
}

static void add_point(struct matches *matches, struct point point, const char *name)
{
	few_names_add(&matches->names, name);
	for (size_t i = 0; i < matches->nr; i++)
		if (matches->at[i].address == point.address)
			return;
	*APPEND(matches->at, matches->nr) = point;
}

/* As a mangled name and the debug information have it. */
static const char *last_part_of(const char *name, struct names *names)
{
	const char *end = name + strcspn(name, "<["), *start = end;

	while (start > name && !strchr(":~", start[-1]))
		start--;
	return names_format(names, "%.*s", (int)(end - start), start);
}

static bool is_function(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

static bool is_piece(const char *symbol)
{
	return strstr(symbol, ".part.") || strstr(symbol, ".cold");
}

/* A compiler's copy is all of the function. Its ".part" and ".cold" are not, and keep their names.
 */
static char *without_copy_suffix(const char *symbol)
{
	static const char *const copies[] = { ".isra.", ".constprop.", ".lto_priv.", ".llvm.",
					      ".__uniq." };
	char *name = xstrdup(symbol);

	for (size_t i = 0; i < ARRAY_SIZE(copies) && !is_piece(symbol); i++) {
		char *suffix = strstr(name, copies[i]);

		if (suffix)
			*suffix = '\0';
	}
	return name;
}

static const char *plain_name(const char *symbol, struct names *names)
{
	AUTO_FREE char *name = without_copy_suffix(symbol);

	return is_piece(symbol) ? names_add(names, symbol) : names_demangle(names, name);
}

static bool is_loosely(const char *whole, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = whole; (at = strstr(at, name)); at++) {
		const char *rest = at + length;

		if ((at == whole || at[-1] == ':') &&
		    (!*rest || *rest == '[' ||
		     (*rest == '<' && strchr(">]", rest[strlen(rest) - 1]))))
			return true;
	}
	return false;
}

bool lookup_name_fits(const char *function, const char *name)
{
	AUTO_FREE char *plain = without_copy_suffix(function);

	return is_loosely(plain, name);
}

static void match_function(const GElf_Sym *symbol, const char *text, void *context)
{
	const struct search *search = context;
	const char *name;

	if (!is_function(symbol) ||
	    (!strstr(text, search->last_part) && strncmp(search->last_part, "operator", 8) != 0))
		return;
	name = plain_name(text, search->names);
	if (search->loose ? !is_loosely(name, search->name) :
			    strcmp(name, search->name) != 0 && strcmp(text, search->name) != 0)
		return;
	search->matches->is_chosen_late |= GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
	add_point(search->matches, (struct point){ symbol->st_value, .size = symbol->st_size },
		  name);
}

static void visit_symbols(struct object *object, symbol_visitor *visit, void *context)
{
	object_load(object);
	image_visit_symbols(&object->image, visit, context);
	image_visit_symbols(&object->debug, visit, context);
}

void lookup_function(struct object *object, const char *name, struct names *names,
		     struct matches *matches)
{
	struct search search = { name, last_part_of(name, names), false, names,
				 .matches = matches };

	visit_symbols(object, match_function, &search);
	search.loose = true;
	if (!matches->nr)
		visit_symbols(object, match_function, &search);
}

typedef void usdt_visitor(struct point point, const char *provider, const char *name,
			  void *context);

/* A note has three addresses, then the names. The second shows how far prelink has moved the file.
 */
static void visit_usdt(const struct image *image, usdt_visitor *visit, void *context)
{
	size_t next = 0, owner, body;
	GElf_Shdr section, base;
	Elf_Data *data;
	GElf_Nhdr note;

	if (!image_section(image, ".note.stapsdt", &section))
		return;
	data = elf_getdata_rawchunk(image->elf, (int64_t)section.sh_offset, section.sh_size,
				    ELF_T_NHDR);
	while ((next = gelf_getnote(data, next, &note, &owner, &body))) {
		struct cursor cursor = cursor_of((char *)data->d_buf + body, note.n_descsz);
		uint64_t address = cursor_u64(&cursor), linked = cursor_u64(&cursor);
		uint64_t semaphore = cursor_u64(&cursor);
		const char *provider = cursor_string(&cursor), *name = cursor_string(&cursor);

		if (linked && image_section(image, ".stapsdt.base", &base))
			address += base.sh_addr - linked;
		if (note.n_type == NOTE_STAPSDT && !cursor.bad)
			visit((struct point){ address, .semaphore = semaphore }, provider, name,
			      context);
	}
}

/* DTrace writes "query-start" for what the note calls "query__start". */
static bool is_same_probe(const char *own, const char *typed)
{
	for (; *typed; typed++, own++)
		if (*typed == '-' && !strncmp(own, "__", 2))
			own++;
		else if (*typed != *own)
			return false;
	return !*own;
}

/* Here search->last_part is the provider. */
static void match_usdt(struct point point, const char *provider, const char *name, void *context)
{
	const struct search *search = context;

	if (is_same_probe(name, search->name) &&
	    (!search->last_part || !strcmp(provider, search->last_part)))
		add_point(search->matches, point,
			  names_format(search->names, "%s:%s", provider, name));
}

void lookup_usdt(struct object *object, const char *provider, const char *name, struct names *names,
		 struct matches *matches)
{
	visit_usdt(&object->image, match_usdt,
		   &(struct search){ name, provider, .names = names, .matches = matches });
}

static void offer_function(const GElf_Sym *symbol, const char *text, void *context)
{
	const struct search *search = context;

	if (is_function(symbol) && search->near->nr < MOST_NAMES &&
	    spelling_remoteness(search->last_part, text) <= NEAR)
		few_names_add(search->near, plain_name(text, search->names));
}

static void offer_usdt(struct point point __attribute__((unused)), const char *provider,
		       const char *name, void *context)
{
	const struct search *search = context;

	if (spelling_remoteness(search->last_part, name) <= NEAR)
		few_names_add(search->near, names_format(search->names, "%s:%s", provider, name));
}

void lookup_near(struct object *object, const char *name, struct names *names,
		 struct few_names *near)
{
	struct search search = { name, last_part_of(name, names), .names = names, .near = near };

	visit_usdt(&object->image, offer_usdt, &search);
	visit_symbols(object, offer_function, &search);
}

struct inlining {
	const struct object *object;
	const char *name;
	struct names *names;
	struct few_names hosts;
};

static int take_copy(Dwarf_Die *copy, void *context)
{
	struct inlining *inlining = context;
	const struct symtab *symtab = &inlining->object->symtab;
	const struct symbol *host = NULL;
	Dwarf_Addr base, start, end;

	if (dwarf_ranges(copy, 0, &base, &start, &end) > 0)
		host = symtab_find(symtab, start);
	if (host)
		few_names_add(&inlining->hosts,
			      plain_name(symtab_name(symtab, host), inlining->names));
	return DWARF_CB_OK;
}

static int take_function(Dwarf_Die *function, void *context)
{
	const char *name = dwarf_diename(function);

	if (name && !strcmp(name, ((struct inlining *)context)->name) &&
	    dwarf_func_inline(function) > 0)
		dwarf_func_inline_instances(function, take_copy, context);
	return DWARF_CB_OK;
}

struct few_names lookup_inlined(struct object *object, const char *name, uint64_t address,
				struct names *names)
{
	struct inlining inlining = { object, last_part_of(name, names), .names = names };
	Dwarf *dwarf;
	Dwarf_Die unit;

	object_load(object);
	dwarf = object_dwarf(object);
	for (Dwarf_CU *at = NULL; dwarf && !inlining.hosts.nr &&
				  !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);)
		if (!address || dwarf_haspc(&unit, address) > 0)
			dwarf_getfuncs(&unit, take_function, &inlining, 0);
	return inlining.hosts;
}

struct wanted_symbols {
	const char *const *symbols;
	bool needs, found;
};

static void match_any(const GElf_Sym *symbol, const char *text, void *context)
{
	struct wanted_symbols *wanted = context;

	if (wanted->needs && symbol->st_shndx != SHN_UNDEF)
		return;
	for (const char *const *name = wanted->symbols; *name; name++)
		wanted->found |= !strcmp(text, *name);
}

bool lookup_any_symbol(const struct object *object, const char *const *symbols, bool needs)
{
	struct wanted_symbols wanted = { symbols, needs, false };

	image_visit_symbols(&object->image, match_any, &wanted);
	return wanted.found;
}
