// SPDX-License-Identifier: GPL-2.0
/* Loads a model from the built-in image. Only the structs that hold pointers are copied. */
#include "topdown/model/image.h"

#include <string.h>
#include <strings.h>

#include "util/alloc.h"

extern const char model_image[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n"
	".globl model_image\n"
	".hidden model_image\n"
	".balign 8\n"
	"model_image:\n"
	".incbin \"" MODEL_IMAGE "\"\n"
	".popsection");

#define RELOCATE(pointer) ((pointer) = (void *)(model_image + (uintptr_t)(pointer)))
#define COPY(program, array, nr) copy(program, (uintptr_t)(array), nr, sizeof(*(array)))

static void *copy(struct model_program *program, uintptr_t offset, size_t nr, size_t size)
{
	void *array = program_keep(program, xreallocarray(NULL, nr, size));

	return memcpy(array, model_image + offset, nr * size);
}

static struct model_event *load_events(struct model_program *program,
				       const struct model_event *stored, int nr)
{
	struct model_event *events = nr ? COPY(program, stored, nr) : NULL;

	for (int i = 0; i < nr; i++)
		RELOCATE(events[i].name);
	return events;
}

static void load_nodes(struct model *model)
{
	struct model_program *program = model->program;
	struct model_node *nodes = COPY(program, model->nodes, model->nr_values);

	program->nodes = COPY(program, program->nodes, model->nr_values);
	for (int i = 0; i < model->nr_values; i++) {
		struct model_node *node = &nodes[i];

#define RELOCATE_TEXT(member) RELOCATE(node->member);
#define RELOCATE_LIST(member) RELOCATE(node->member.at);
		NODE_TEXTS(RELOCATE_TEXT)
		NODE_LISTS(RELOCATE_LIST)
		RELOCATE(node->name);
		RELOCATE(program->nodes[i].ops.at);
		node->locate = load_events(program, node->locate, node->nr_locate);
	}
	model->nodes = nodes;
}

static void load_facts(struct model *model)
{
	const char **notes = COPY(model->program, model->notes, model->nr_notes);

	RELOCATE(model->name);
	RELOCATE(model->title);
	RELOCATE(model->credit);
	RELOCATE(model->pmu);
	RELOCATE(model->roots.at);
	RELOCATE(model->metrics.at);
	RELOCATE(model->affinities);
	for (int i = 0; i < model->nr_notes; i++)
		RELOCATE(notes[i]);
	model->notes = notes;
	for (int i = 0; i < MODEL_NR_SAMPLED; i++)
		model->sampled[i] =
			load_events(model->program, model->sampled[i], !!model->sampled[i]);
}

static struct model *load(const struct image_entry *entry)
{
	const struct image_model *stored = (const void *)(model_image + entry->offset);
	struct model_program *program = xcalloc(1, sizeof(*program));
	struct model *model = xcalloc(1, sizeof(*model));

	*program = (struct model_program){ .ops = stored->ops,
					   .nr_ops = stored->nr_ops,
					   .slots_op = stored->slots_op,
					   .nodes = stored->nodes,
					   .events_by_name = stored->events_by_name,
					   .asked_flags = entry->flags };
	RELOCATE(program->ops);
	RELOCATE(program->events_by_name);
	*model = stored->model;
	model->program = program;
	model->events = load_events(program, model->events, model->nr_events);
	load_nodes(model);
	load_facts(model);
	return model;
}

struct model *image_load(const char *name, unsigned int flags)
{
	const struct image_head *head = (const void *)model_image;

	for (uint32_t i = 0; head->layout == IMAGE_LAYOUT && i < head->nr_entries; i++)
		if (head->entries[i].flags == flags && !strcasecmp(head->entries[i].name, name))
			return load(&head->entries[i]);
	return NULL;
}
