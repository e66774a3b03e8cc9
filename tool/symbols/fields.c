// SPDX-License-Identifier: GPL-2.0
/* Descends through a variable's type for as long as one part holds the whole access. */
#include "symbols/fields.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define MAX_DEPTH 32

struct variable {
	uint64_t address;
	Dwarf_Die die;
};

static bool fixed_address(Dwarf_Die *die, Dwarf_Addr *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &nr) || nr != 1)
		return false;
	*address = ops->number;
	return ops->atom == DW_OP_addr ||
	       (ops->atom == DW_OP_addrx && !dwarf_getlocation_attr(&location, ops, &indexed) &&
		!dwarf_formaddr(&indexed, address));
}

static void gather(struct variables *variables, Dwarf_Die *parent, int depth)
{
	Dwarf_Addr address;
	Dwarf_Die die;

	if (depth == MAX_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable && fixed_address(&die, &address))
			*APPEND(variables->at, variables->nr) = (struct variable){ address, die };
		else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
			 tag == DW_TAG_lexical_block)
			gather(variables, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static Dwarf_Die *find_variable(struct variables *variables, Dwarf *dwarf, uint64_t address)
{
	Dwarf_Die unit;

	if (!variables->loaded)
		for (Dwarf_CU *at = NULL;
		     !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);)
			gather(variables, &unit, 0);
	variables->loaded = true;
	for (size_t i = 0; i < variables->nr; i++)
		if (variables->at[i].address == address)
			return &variables->at[i].die;
	return NULL;
}

void variables_free(struct variables *variables)
{
	free(variables->at);
}

/* Without typedefs and qualifiers. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Die named;

	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &named) ||
	    dwarf_peel_type(&named, type))
		return false;
	/* With -fdebug-types-section, a stub stands for the type. */
	if (dwarf_formref_die(dwarf_attr(type, DW_AT_signature, &attribute), &named))
		*type = named;
	return true;
}

static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) ? 0 : size;
}

static bool number_of(Dwarf_Die *die, int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), value);
}

void field_extend(struct field *field, const char *before, const char *text, const char *after)
{
	size_t length = strlen(field->path);

	snprintf(field->path + length, sizeof(field->path) - length, "%s%s%s", before, text, after);
}

/* How many elements a dimension has, or 0. */
static uint64_t length_of(Dwarf_Die *range)
{
	Dwarf_Word value;

	if (number_of(range, DW_AT_count, &value))
		return value;
	return number_of(range, DW_AT_upper_bound, &value) ? value + 1 : 0;
}

static bool enter_array(Dwarf_Die *type, struct field *field)
{
	uint64_t stride = size_of(type);
	Dwarf_Die range, element;
	char index[24];

	if (!type_of(type, &element) || dwarf_child(type, &range))
		return false;
	do {
		uint64_t length = length_of(&range);

		if (!length || stride < length)
			return false;
		stride /= length;
		snprintf(index, sizeof(index), "%" PRIu64, field->offset / stride);
		field_extend(field, "[", index, "]");
		field->offset %= stride;
	} while (!dwarf_siblingof(&range, &range));
	*type = element;
	return true;
}

struct member {
	const char *name; /* NULL for a base class, or an anonymous struct or union */
	Dwarf_Die type;
	Dwarf_Word start, size;
};

static bool read_member(Dwarf_Die *die, struct member *member)
{
	int tag = dwarf_tag(die);
	Dwarf_Word first_bit, bits;
	Dwarf_Die child;

	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    dwarf_hasattr(die, DW_AT_declaration) || !type_of(die, &member->type))
		return false;
	if (tag == DW_TAG_inheritance && dwarf_child(&member->type, &child))
		return false;
	member->name = dwarf_diename(die);
	member->size = size_of(&member->type);
	if (number_of(die, DW_AT_data_bit_offset, &first_bit) &&
	    number_of(die, DW_AT_bit_size, &bits)) {
		member->start = first_bit / 8;
		member->size = (first_bit % 8 + bits + 7) / 8;
		return true;
	}
	member->start = 0; /* as in a union */
	return !dwarf_hasattr(die, DW_AT_data_member_location) ||
	       number_of(die, DW_AT_data_member_location, &member->start);
}

/*
 * Of a union's members the first that holds the whole access is taken. Of a struct's the last that
 * holds its first byte: a member may lie in the padding of a base class.
 */
static bool enter_member(Dwarf_Die *type, int width, struct field *field)
{
	bool is_union = dwarf_tag(type) == DW_TAG_union_type, found = false;
	uint64_t reach = is_union && width ? width : 1;
	struct member member, best = { 0 };
	Dwarf_Die die;

	if (dwarf_child(type, &die))
		return false;
	do {
		if (read_member(&die, &member) && field->offset >= member.start &&
		    field->offset + reach <= member.start + member.size) {
			best = member;
			found = true;
		}
	} while (!(found && is_union) && !dwarf_siblingof(&die, &die));
	if (!found)
		return false;
	/* The insides of std::atomic and std::array are noise. */
	if (best.name && strncmp(best.name, "_M_", 3) != 0)
		field_extend(field, ".", best.name, "");
	field->offset -= best.start;
	*type = best.type;
	return true;
}

bool field_find(struct variables *variables, Dwarf *dwarf, uint64_t address, uint64_t offset,
		int width, struct field *field)
{
	Dwarf_Die *variable = dwarf ? find_variable(variables, dwarf, address) : NULL, type;
	bool deeper = true;

	*field = (struct field){ .offset = offset };
	if (!variable || !type_of(variable, &type))
		return false;
	for (int depth = 0; deeper && depth < MAX_DEPTH; depth++) {
		switch (dwarf_tag(&type)) {
		case DW_TAG_array_type:
			deeper = enter_array(&type, field);
			break;
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
			deeper = enter_member(&type, width, field);
			break;
		default:
			field->size = size_of(&type);
			deeper = false;
		}
	}
	return true;
}
