// SPDX-License-Identifier: GPL-2.0
/* The data files that are built into the tool, found by name or by CPU. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "topdown/model/image.h"

#define QUOTE(...) #__VA_ARGS__
#define EMBED(suffix, ...)                                                                    \
	".irp file," QUOTE(__VA_ARGS__) "\n"                                                  \
					".asciz \"\\file\"\n"                                 \
					".incbin \"tool/topdown/model/data/\\file\\()" suffix \
					"\"\n"                                                \
					".byte 0\n"                                           \
					".endr\n"

/* A name and a text, each ending in NUL, for every file in mk/tool.mk's lists; then a NUL. */
extern const char model_files[] __attribute__((visibility("hidden")));
/* clang-format off */
__asm__(".pushsection .rodata\n"
	".globl model_files\n"
	".hidden model_files\n"
	"model_files:\n"
	EMBED(".model", MODEL_NAMES)
	EMBED("", MODEL_PARTS)
	".byte 0\n"
	".popsection");
/* clang-format on */

static const char *after(const char *string)
{
	return string + strlen(string) + 1;
}

static const char *next_file(const char *name)
{
	return after(after(name));
}

/* The models come first, and only their names have no dot. */
static bool is_model(const char *name)
{
	return *name && !strchr(name, '.');
}

bool builtin_is_generic(const char *name)
{
	return !strncmp(name, "GENERIC", strlen("GENERIC"));
}

const char *builtin_text(const char *name)
{
	for (const char *file = model_files; *file; file = next_file(file))
		if (!strcmp(file, name))
			return after(file);
	return NULL;
}

const char *model_name_at(int index)
{
	for (const char *name = model_files; is_model(name); name = next_file(name))
		if (!builtin_is_generic(name) && index-- == 0)
			return name;
	return NULL;
}

static bool in_range(const char *word, unsigned int number)
{
	unsigned long first, last;

	return data_range(word, &first, &last) && first <= number && number <= last;
}

/* @line is "VENDOR FAMILY MODEL... [steppings=RANGE] [pmu=NAME]". */
static bool line_covers(const char *line, const struct model_cpu_id *id)
{
	char word[DATA_MAX_WORD];
	bool listed = false;

	if (!data_word(&line, word) || data_vendor(word) != (int)id->vendor ||
	    !data_word(&line, word) || !in_range(word, id->family))
		return false;
	while (data_word(&line, word)) {
		const char *steppings = data_value(word, "steppings");
		const char *pmu = data_value(word, "pmu");

		if (steppings && !in_range(steppings, id->stepping))
			return false;
		if (pmu && strcmp(pmu, id->pmu ?: "cpu_core") != 0)
			return false;
		listed |= in_range(word, id->model);
	}
	return listed;
}

/* Only a model's own "cpu" statements count, not those of a model that it includes. */
static bool text_covers(const char *text, const struct model_cpu_id *id)
{
	static const char keyword[] = "\ncpu ";
	char line[256];

	while ((text = strstr(text, keyword))) {
		text += strlen(keyword);
		snprintf(line, sizeof(line), "%.*s", (int)strcspn(text, "\n"), text);
		if (line_covers(line, id))
			return true;
	}
	return false;
}

const char *model_name_for_cpu(const struct model_cpu_id *id)
{
	for (const char *name = model_files; is_model(name); name = next_file(name))
		if (text_covers(after(name), id))
			return name;
	return NULL;
}

static void list_models(char *list, size_t size)
{
	const char *name;
	size_t used = 0;

	for (int i = 0; (name = model_name_at(i)) && used < size; i++)
		used += snprintf(list + used, size - used, "%s%s", used ? ", " : "", name);
}

struct model *model_load(const char *name, unsigned int flags, struct error *err)
{
	struct model *model = image_load(name, flags);
	char known[400] = "";

	if (model)
		return model;
	for (const char *file = model_files; is_model(file); file = next_file(file))
		if (!strcasecmp(file, name))
			return model_load_text(file, after(file), flags, err);
	list_models(known, sizeof(known));
	fail_usage(err, "there is no model '%.100s'", name);
	remedy(err, "The models are %s.", known);
	return NULL;
}

struct model *model_load_cpu(const struct model_cpu_id *id, unsigned int flags, struct error *err)
{
	const char *name = model_name_for_cpu(id);
	char known[400] = "";

	if (name)
		return model_load(name, flags, err);
	list_models(known, sizeof(known));
	if (id->vendor == MODEL_VENDOR_ARM)
		fail(err, ENODEV, "there is no model for this CPU (Arm implementer %#x, part %#x)",
		     id->family, id->model);
	else
		fail(err, ENODEV,
		     "there is no model for this CPU (%s family %u, model %u, stepping %u)",
		     id->vendor == MODEL_VENDOR_AMD ? "AMD" : "Intel", id->family, id->model,
		     id->stepping);
	remedy(err, "A newer tmactl may know it. This one knows %s.", known);
	return NULL;
}
