// SPDX-License-Identifier: GPL-2.0
/* The register of objects, and the look-ups in them. */
#include "symbols/symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/kernel_types.h"
#include "symbols/object.h"
#include "util/alloc.h"
#include "util/hashmap.h"
#include "util/strbuf.h"

#define REGISTER_MEMORY ((size_t)2 << 20) /* some 8,000 objects */
#define RULE_MEMORY ((size_t)2 << 20)
#define MAX_FIELD 64
#define KERNEL_IMAGE 0xffffffff80000000ULL /* the kernel and its modules lie above, on x86-64 */

struct entry {
	struct identity {
		uint64_t kind, device, inode;
	} key;
	struct object object;
};

struct known_rule {
	uint64_t spot;
	struct cfi_rule rule;
};

struct symbols {
	struct names *names;
	struct hashmap entries; /* object n is entry n - 1 */
	struct object unknown, kernel;
	struct kernel_types types;
	struct hashmap rules;
	bool lost_maps;
};

struct symbols *symbols_new(struct names *names)
{
	struct symbols *symbols = xcalloc(1, sizeof(*symbols));

	symbols->names = names;
	hashmap_init(&symbols->entries, sizeof(struct identity), sizeof(struct entry),
		     REGISTER_MEMORY);
	hashmap_init(&symbols->rules, sizeof(uint64_t), sizeof(struct known_rule), RULE_MEMORY);
	symbols->unknown = (struct object){ .path = names_add(names, "[unknown]"), .fd = -1 };
	symbols->kernel = (struct object){ .kind = OBJECT_KERNEL,
					   .path = names_add(names, "[kernel]"),
					   .fd = -1 };
	return symbols;
}

void symbols_set_host(struct symbols *symbols, const struct recorded_host *host)
{
	symbols->kernel.recorded = host;
}

bool symbols_are_recorded(const struct symbols *symbols)
{
	return symbols->kernel.recorded;
}

void symbols_lost_maps(struct symbols *symbols)
{
	symbols->lost_maps = true;
}

static struct object *object_at(const struct symbols *symbols, unsigned int number)
{
	if (number == SPOT_KERNEL_OBJECT)
		return (struct object *)&symbols->kernel;
	if (number == SPOT_UNKNOWN_OBJECT || number > symbols->entries.nr)
		return (struct object *)&symbols->unknown;
	return &((struct entry *)hashmap_at(&symbols->entries, number - 1))->object;
}

void symbols_free(struct symbols *symbols)
{
	for (size_t i = 1; i <= symbols->entries.nr; i++)
		object_free(object_at(symbols, i));
	object_free(&symbols->kernel);
	kernel_types_free(&symbols->types);
	hashmap_free(&symbols->entries);
	hashmap_free(&symbols->rules);
	free(symbols);
}

unsigned int symbols_add_object(struct symbols *symbols, const struct object_origin *origin)
{
	const char *path = origin->kind == OBJECT_JIT ? "[jit]" : origin->map->path;
	struct identity key = { origin->kind, origin->map->device, origin->map->inode };
	struct entry *entry;

	/* Half of the register is kept for code. */
	if (origin->kind == OBJECT_NAME && symbols->entries.nr > symbols->entries.capacity / 2)
		return SPOT_UNKNOWN_OBJECT;
	if (origin->kind == OBJECT_JIT)
		key = (struct identity){ origin->kind, 0, origin->space };
	else if (origin->kind == OBJECT_NAME)
		key = (struct identity){ origin->kind, 0,
					 (uintptr_t)names_add(symbols->names, path) };
	entry = hashmap_get(&symbols->entries, &key);
	if (!entry)
		return SPOT_UNKNOWN_OBJECT;
	if (!entry->object.path)
		entry->object = (struct object){ .kind = origin->kind,
						 .path = names_add(symbols->names, path),
						 .fd = -1,
						 .recorded = symbols->kernel.recorded };
	object_hold(&entry->object, origin);
	return hashmap_index(&symbols->entries, entry) + 1;
}

const char *symbols_object_path(const struct symbols *symbols, unsigned int object)
{
	return object_at(symbols, object)->path;
}

/* Loads the code of the spot's object. False if the spot has no address there: it is then left an
 * offset. */
static bool locate_code(struct symbols *symbols, uint64_t spot, struct object **object,
			uint64_t *address)
{
	*object = object_at(symbols, spot_object(spot));
	object_load_code(*object);
	*address = (*object)->kind == OBJECT_KERNEL ? spot : spot_of(0, spot);
	if ((*object)->kind == OBJECT_KERNEL || (*object)->kind == OBJECT_JIT)
		return true;
	return image_code_address(&(*object)->image, *address, address);
}

static bool locate(struct symbols *symbols, uint64_t spot, struct object **object,
		   uint64_t *address)
{
	object_load(object_at(symbols, spot_object(spot)));
	return locate_code(symbols, spot, object, address);
}

/* Also sets @holder, which for the kernel may be a module. */
static const char *name_of(struct symbols *symbols, const struct object *object,
			   const struct symbol *symbol, const char **holder)
{
	const char *name = symtab_name(&object->symtab, symbol), *tab = strchr(name, '\t');

	*holder = object->path;
	if (object->kind == OBJECT_JIT)
		return names_add(symbols->names, name);
	if (object->kind == OBJECT_KERNEL && tab) {
		*holder = names_add(symbols->names, tab + 1);
		return names_format(symbols->names, "%.*s", (int)(tab - name), name);
	}
	return names_demangle(symbols->names, name);
}

/* NULL if the spot has no address in its object. */
static struct object *find_function(struct symbols *symbols, uint64_t spot, struct code *code)
{
	const struct symbol *symbol;
	struct object *object;
	uint64_t address;
	bool located = locate(symbols, spot, &object, &address);

	*code = (struct code){ .object = object->path, .address = address };
	if (!located)
		return NULL;
	symbol = symtab_find(&object->symtab, address);
	if (symbol) {
		code->source.function = code->function =
			name_of(symbols, object, symbol, &code->object);
		code->start = symbol->start;
		code->size = symbol->size;
	}
	return object;
}

void symbols_function(struct symbols *symbols, uint64_t spot, struct code *code)
{
	find_function(symbols, spot, code);
}

void symbols_code(struct symbols *symbols, uint64_t spot, struct code *code)
{
	struct object *object = find_function(symbols, spot, code);

	if (object)
		source_locate(object_dwarf(object), code->address - object->slide, symbols->names,
			      code);
}

const char *symbols_label(struct symbols *symbols, const struct code *code)
{
	if (code->function)
		return code->function;
	if (code->object[0] == '[')
		return code->object;
	return names_format(symbols->names, "[%s]", names_base(code->object));
}

size_t symbols_read(struct symbols *symbols, uint64_t spot, void *bytes, size_t size)
{
	struct object *object;
	uint64_t address;

	return locate_code(symbols, spot, &object, &address) ?
		       image_read(&object->image, address - object->code_slide, bytes, size) :
		       0;
}

int symbols_file(struct symbols *symbols, uint64_t spot)
{
	struct object *object = object_at(symbols, spot_object(spot));

	object_load_code(object);
	return object->kind == OBJECT_FILE && object->image.elf ? object->image.fd : -1;
}

bool symbols_instruction(struct symbols *symbols, uint64_t spot, struct instruction *instruction)
{
	unsigned char bytes[MAX_INSTRUCTION];
	size_t size = symbols_read(symbols, spot, bytes, sizeof(bytes));
	struct object *object;
	uint64_t address;

	locate_code(symbols, spot, &object, &address);
	return decode(object->decoder, bytes, size, address, instruction);
}

static struct cfi_rule find_rule(struct symbols *symbols, uint64_t spot)
{
	struct object *object;
	struct cfi_rule rule;
	uint64_t address;

	if (!locate_code(symbols, spot, &object, &address))
		return cfi_frame_pointer;
	if (object_in_plt(object, address))
		return cfi_stub;
	return cfi_rule_at(object->cfi, address, &rule) ? rule : cfi_frame_pointer;
}

struct cfi_rule symbols_cfi(struct symbols *symbols, uint64_t spot)
{
	struct known_rule *known = hashmap_find(&symbols->rules, &spot);
	struct cfi_rule rule;

	if (known)
		return known->rule;
	rule = find_rule(symbols, spot);
	known = hashmap_get(&symbols->rules, &spot);
	if (known)
		known->rule = rule;
	return rule;
}

static void name_field(struct symbols *symbols, const char *whole, const struct field *field,
		       struct datum *datum)
{
	if (field->offset) {
		datum->field = names_format(symbols->names, "%s%s+%" PRIu64, whole, field->path,
					    field->offset);
	} else {
		datum->field = names_format(symbols->names, "%s%s", whole, field->path);
		datum->field_size = field->size <= MAX_FIELD ? (int)field->size : 0;
	}
}

bool symbols_data(struct symbols *symbols, struct data_spot spot, int width, struct datum *datum)
{
	const struct symbol *symbol = NULL;
	struct object *object;
	struct field field;
	uint64_t address;

	*datum = (struct datum){ 0 };
	if (locate(symbols, spot.anchor, &object, &address))
		symbol = symtab_find(&object->symtab, address + spot.distance);
	if (!symbol)
		return false;
	datum->symbol = name_of(symbols, object, symbol, &datum->object);
	datum->offset = address + spot.distance - symbol->start;
	if (!field_find(&object->variables, object_dwarf(object), symbol->start - object->slide,
			datum->offset, width, &field) &&
	    datum->object == symbols->kernel.path && !object->is_other_kernel)
		kernel_field_find(&symbols->types, kernel_type_of(datum->symbol), datum->offset,
				  width, &field);
	name_field(symbols, datum->symbol, &field, datum);
	return true;
}

void symbols_kernel_field(struct symbols *symbols, const char *type, uint64_t offset, int width,
			  struct datum *datum)
{
	struct field field;

	if (kernel_field_find(&symbols->types, type, offset, width, &field))
		name_field(symbols, type, &field, datum);
}

const char *symbols_why_nameless(struct symbols *symbols, uint64_t address)
{
	object_load(&symbols->kernel);
	if (!symbols->kernel.symtab.nr)
		return symbols_are_recorded(symbols) ?
			       "That kernel's symbols are not at hand." :
			       "The kernel hides its addresses from this user.";
	if (!symbols->kernel.names_data)
		return "This kernel lists no variables: it was built without CONFIG_KALLSYMS_ALL.";
	return address < KERNEL_IMAGE ?
		       "The kernel allocated it while running, so no symbol covers it. The functions that use it tell what it is." :
		       "No symbol of the kernel or its modules covers it.";
}

static void note_recorded_gaps(const struct symbols *symbols, struct notes *notes)
{
	int nr_unread = 0;

	if (symbols->kernel.loaded && !symbols->kernel.symtab.nr)
		recorded_note_gap(&symbols->kernel, notes);
	for (size_t i = 1; i <= symbols->entries.nr; i++) {
		const struct object *object = object_at(symbols, i);

		if (object->loaded && object->kind == OBJECT_FILE && !object->image.elf &&
		    !nr_unread++)
			recorded_note_gap(object, notes);
		if (object->loaded && object->kind == OBJECT_JIT && !object->symtab.nr)
			notes_add(
				notes,
				"Generated code has no names. Put its runtime's perf-PID.map beside the file.");
	}
	if (nr_unread > 1)
		notes_add(notes, "Nor has the code of %d more file%s.", nr_unread - 1,
			  plural(nr_unread - 1));
	if (symbols->lost_maps)
		notes_add(
			notes,
			"Some processes' mappings were dropped to stay within the memory limit, so their code has no names. --memory raises it.");
}

static void note_live_gaps(const struct symbols *symbols, struct notes *notes)
{
	const char *unread = NULL;
	bool unnamed_jit = false;
	pid_t java = 0;

	if (symbols->kernel.loaded && !symbols->kernel.symtab.nr)
		notes_add(
			notes,
			"The kernel hides its addresses, so its functions and data have no names. Seeing them takes root, and kernel.kptr_restrict below 2.");
	for (size_t i = 1; i <= symbols->entries.nr; i++) {
		const struct object *object = object_at(symbols, i);

		if (object->loaded && object->kind == OBJECT_FILE && !object->image.elf)
			unread = object->path;
		if (object->loaded && object->kind == OBJECT_JIT && !object->symtab.nr) {
			java = object->java_pid ?: java;
			unnamed_jit |= !object->java_pid;
		}
	}
	if (unread)
		notes_add(
			notes,
			"Some code has no names because its file is gone, replaced or unreadable, such as %s.",
			unread);
	if (java)
		notes_add(
			notes,
			"Java's code has no names. Run 'jcmd %d Compiler.perfmap' (JDK 17 or later) as the JVM's user, and try again.",
			java);
	if (unnamed_jit)
		notes_add(notes,
			  "Generated code has no names. Have its runtime write /tmp/perf-PID.map.");
}

void symbols_note_gaps(const struct symbols *symbols, struct notes *notes)
{
	(symbols_are_recorded(symbols) ? note_recorded_gaps : note_live_gaps)(symbols, notes);
}
