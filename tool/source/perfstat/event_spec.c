// SPDX-License-Identifier: GPL-2.0
/* Takes perf's event syntax apart, and finds the event in a model. */
#include "source/perfstat/event_spec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"

#define MAX_TEXT 128
#define PERF_MODIFIERS "ukhpPGHSDIWebR"
#define AMD_EVENT_SHIFT 24 /* moves bits 8 to 11 of an event's code up to 32 */

struct term {
	const char *key;
	const char *modifier; /* a model's spelling of it; NULL if it has none */
	int shift;	      /* in config; -1 if it is config1 */
};

static const struct term terms[] = {
	{ "config", NULL, 0 },	 { "event", NULL, 0 },	   { "umask", "u", 8 },
	{ "edge", "e", 18 },	 { "any", NULL, 21 },	   { "inv", "i", 23 },
	{ "cmask", "c", 24 },	 { "frontend", NULL, -1 }, { "offcore_rsp", "ocr_msr_val=", -1 },
	{ "config1", NULL, -1 },
};

static void take_modifiers(struct event_spec *spec, const char *letters)
{
	bool user = strchr(letters, 'u'), kernel = strchr(letters, 'k');

	if (user != kernel)
		spec->privilege = user ? PRIVILEGE_USER : PRIVILEGE_KERNEL;
	spec->latency |= strchr(letters, 'R') != NULL;
}

static bool are_modifiers(const char *letters)
{
	return !letters[strspn(letters, PERF_MODIFIERS)];
}

static void take_name(struct event_spec *spec, const char *name)
{
	const char *hex = name + 1 + (strncmp(name, "r0x", 3) == 0 ? 2 : 0);

	if (name[0] == 'r' && *hex && !hex[strspn(hex, "0123456789abcdefABCDEF")])
		spec->config = strtoull(hex, NULL, 16);
	else
		snprintf(spec->name, sizeof(spec->name), "%s", name);
}

/* Returns false if @term changes what is counted in a way that no model spells. */
static bool apply_term(struct event_spec *spec, const struct term *term, uint64_t value)
{
	size_t used = strlen(spec->name);

	if (used) {
		if (term->modifier)
			snprintf(spec->name + used, sizeof(spec->name) - used,
				 term->shift < 0 || term->shift == 8 ? ":%s0x%llx" : ":%s%llu",
				 term->modifier, (unsigned long long)value);
		return term->modifier || !value;
	}
	if (term->shift < 0)
		spec->config1 = value;
	else if (!strcmp(term->key, "event") && value > 0xff)
		spec->config |= (value & 0xff) | (value & 0xf00) << AMD_EVENT_SHIFT;
	else
		spec->config |= value << term->shift;
	return true;
}

static bool take_term(struct event_spec *spec, char *text, bool first)
{
	const char *key = strsep(&text, "=");
	uint64_t value = 1;
	char *end = NULL;

	if (!strcmp(key, "name") || !strcmp(key, "period") || !strcmp(key, "metric-id"))
		return true;
	if (text)
		value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		if (!strcmp(key, terms[i].key))
			return (!end || !*end) && apply_term(spec, &terms[i], value);
	if (first && !text)
		take_name(spec, key);
	return first && !text;
}

static enum core_type core_type_of(const char *pmu)
{
	if (!strcmp(pmu, "cpu_core"))
		return CORE_BIG;
	if (!strcmp(pmu, "cpu_atom"))
		return CORE_SMALL;
	if (!strcmp(pmu, "cpu") || !strcmp(pmu, "msr") || !strncmp(pmu, "armv", 4))
		return CORE_ANY;
	return CORE_NONE;
}

/* Cuts ":u" and the like off the end of @text. */
static void cut_modifiers(struct event_spec *spec, char *text)
{
	char *colon;

	while ((colon = strrchr(text, ':')) && are_modifiers(colon + 1)) {
		take_modifiers(spec, colon + 1);
		*colon = '\0';
	}
}

/* @text is PMU/TERM,.../MODIFIERS, or NAME/TERM,.../MODIFIERS. */
static bool parse_with_terms(struct event_spec *spec, char *text)
{
	char *pmu = strsep(&text, "/@"), *list = strsep(&text, "/@");
	enum core_type core = core_type_of(pmu);
	bool first = core != CORE_NONE;

	if (!text || !are_modifiers(text))
		return false;
	take_modifiers(spec, text);
	cut_modifiers(spec, list);
	if (core == CORE_NONE)
		take_name(spec, pmu);
	else
		spec->core = core;
	for (; list && *list; first = false)
		if (!take_term(spec, strsep(&list, ","), first))
			return false;
	return true;
}

void event_spec_parse(struct event_spec *spec, const char *text)
{
	char copy[MAX_TEXT] = "", *end = copy, *tag;

	*spec = (struct event_spec){ .core = CORE_NONE };
	if (strlen(text) >= sizeof(copy))
		return;
	for (; *text; text++)
		if (*text != '\\')
			*end++ = *text;
	*end = '\0';
	spec->core = CORE_ANY;
	tag = strstr(copy, " [");
	if (tag && end > tag && end[-1] == ']') {
		*tag = end[-1] = '\0';
		spec->core = core_type_of(tag + 2);
	}
	cut_modifiers(spec, copy);
	if (!strpbrk(copy, "/@"))
		take_name(spec, copy);
	else if (!parse_with_terms(spec, copy))
		spec->core = CORE_NONE;
}

/* Before Ice Lake, "perf stat --topdown" prints these, multiplied into slots. */
static const char *unscaled(const char *name, const struct model *model, double *factor)
{
	const char *event;

	if (!strcmp(name, "topdown-total-slots"))
		event = model->smt ? "CPU_CLK_UNHALTED.THREAD_ANY" : "CPU_CLK_UNHALTED.THREAD";
	else if (!strcmp(name, "topdown-recovery-bubbles"))
		event = model->smt ? "INT_MISC.RECOVERY_CYCLES_ANY" : "INT_MISC.RECOVERY_CYCLES";
	else
		return name;
	*factor = (model->smt ? 2.0 : 1.0) / model->width;
	return event;
}

/*
 * perf's metrics often name any event of a family, and then replace its unit mask:
 * FP_ARITH_INST_RETIRED.SCALAR_SINGLE:u0x3. The name itself need not be one that models know.
 */
static const struct model_event *find_in_family(const struct model *model, const char *name)
{
	const char *modifiers = strstr(name, ":u0x");
	size_t family = strcspn(name, ".") + 1;

	if (!modifiers || modifiers != strchr(name, ':') || strchr(modifiers + 1, ':'))
		return NULL;
	for (int i = 0; i < model->nr_events; i++) {
		const struct model_event *event = &model->events[i];

		if (!strncasecmp(event->name, name, family) && !event->config1 &&
		    event->config >> 8 == strtoull(modifiers + 2, NULL, 16))
			return model_find_config(model, event->config, 0);
	}
	return NULL;
}

const struct model_event *event_spec_find(const struct event_spec *spec, const struct model *model,
					  enum privilege privilege, double *factor)
{
	static const char *const suffixes[] = { "", ":USER", ":SUP" };
	bool same = spec->privilege == privilege;
	char name[sizeof(spec->name) + 8];
	const struct model_event *event;

	*factor = 1;
	if (spec->core == CORE_NONE || spec->latency || (!same && privilege != PRIVILEGE_ALL))
		return NULL;
	if (!spec->name[0])
		return same ? model_find_config(model, spec->config, spec->config1) : NULL;
	snprintf(name, sizeof(name), "%s%s", unscaled(spec->name, model, factor),
		 same ? "" : suffixes[spec->privilege]);
	event = model_find_event(model, name);
	return event ? event : find_in_family(model, name);
}
