// SPDX-License-Identifier: GPL-2.0
/* Writes the image of tool/topdown/model/image.h to standard output. It runs during the build. */
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "topdown/model/image.h"
#include "util/alloc.h"

#define MAX_IMAGE (16 << 20)

/* So that two builds give the same bytes. */
#if __has_builtin(__builtin_clear_padding)
#define CLEAR_PADDING(object) __builtin_clear_padding(&(object))
#else
#define CLEAR_PADDING(object)
#endif

struct piece {
	const char *bytes;
	size_t size;
};

/*
 * Equal pieces are stored once. Models share only what a report does not read, since it pays for
 * each part of the image that it touches.
 */
struct image {
	char *bytes;
	size_t size;
	void *of_model, *of_all; /* search trees of pieces */
};

/* The tool's own is not linked in, so every model is compiled from its text. */
struct model *image_load(const char *name, unsigned int flags)
{
	(void)name;
	(void)flags;
	return NULL;
}

static int by_bytes(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return a->size != b->size ? (a->size < b->size ? -1 : 1) :
				    memcmp(a->bytes, b->bytes, a->size);
}

/* Returns the offset, as a pointer. @unit is the alignment. */
static void *store(struct image *image, void **tree, const void *bytes, size_t size, size_t unit)
{
	struct piece wanted = { size ? bytes : "", size }, *piece, **found;

	image->size = (image->size + unit - 1) / unit * unit;
	found = tfind(&wanted, tree, by_bytes);
	if (found && ((*found)->bytes - image->bytes) % unit == 0)
		return (void *)((*found)->bytes -
				image->bytes); // NOLINT(performance-no-int-to-ptr)
	if (image->size + size > MAX_IMAGE)
		errx(EXIT_FAILURE, "the image is too large: raise MAX_IMAGE");
	piece = xcalloc(1, sizeof(*piece));
	*piece = (struct piece){ memcpy(image->bytes + image->size, wanted.bytes, size), size };
	if (*(struct piece **)tsearch(piece, tree, by_bytes) != piece)
		free(piece);
	image->size += size;
	return (void *)(image->size - size); // NOLINT(performance-no-int-to-ptr)
}

#define STORE(image, array, nr) \
	store(image, &(image)->of_model, array, (nr) * sizeof(*(array)), __alignof__(*(array)))

static const char *store_name(struct image *image, const char *name)
{
	return STORE(image, name, strlen(name) + 1);
}

static const char *store_text(struct image *image, const char *text)
{
	return store(image, &image->of_all, text, strlen(text) + 1, 1);
}

static const struct model_event *store_events(struct image *image, const struct model_event *events,
					      int nr)
{
	AUTO_FREE struct model_event *copies = xcalloc(nr, sizeof(*copies));

	for (int i = 0; i < nr; i++) {
		copies[i] = events[i];
		copies[i].name = store_name(image, events[i].name);
		CLEAR_PADDING(copies[i]);
	}
	return nr ? STORE(image, copies, nr) : NULL;
}

static const struct model_node *store_nodes(struct image *image, const struct model *model)
{
	AUTO_FREE struct model_node *nodes = xcalloc(model->nr_values, sizeof(*nodes));

	for (int i = 0; i < model->nr_values; i++) {
		struct model_node *node = &nodes[i];

		*node = model->nodes[i];
#define STORE_TEXT(member) node->member = store_text(image, node->member);
#define STORE_LIST(member) node->member.at = STORE(image, node->member.at, node->member.nr);
		NODE_TEXTS(STORE_TEXT)
		NODE_LISTS(STORE_LIST)
		node->name = store_name(image, node->name);
		node->locate = store_events(image, node->locate, node->nr_locate);
		CLEAR_PADDING(*node);
	}
	return STORE(image, nodes, model->nr_values);
}

static struct node_program *store_node_programs(struct image *image, const struct model *model)
{
	AUTO_FREE struct node_program *codes = xcalloc(model->nr_values, sizeof(*codes));

	for (int i = 0; i < model->nr_values; i++) {
		codes[i] = model->program->nodes[i];
		codes[i].ops.at = STORE(image, codes[i].ops.at, codes[i].ops.nr);
		CLEAR_PADDING(codes[i]);
	}
	return STORE(image, codes, model->nr_values);
}

static const struct model_affinity *store_affinities(struct image *image, const struct model *model)
{
	for (int i = 0; i < model->nr_affinities; i++)
		CLEAR_PADDING(model->program->affinities[i]);
	return STORE(image, model->affinities, model->nr_affinities);
}

static int by_name(const void *left, const void *right, void *model)
{
	const struct model_event *events = ((const struct model *)model)->events;

	return strcmp(events[*(const uint8_t *)left].name, events[*(const uint8_t *)right].name);
}

static const uint8_t *store_events_by_name(struct image *image, struct model *model)
{
	uint8_t order[MODEL_MAX_EVENTS];

	for (int i = 0; i < model->nr_events; i++)
		order[i] = i;
	qsort_r(order, model->nr_events, sizeof(*order), by_name, model);
	return STORE(image, order, model->nr_events);
}

static struct model store_facts(struct image *image, const struct model *model)
{
	AUTO_FREE const char **notes = xcalloc(model->nr_notes, sizeof(*notes));
	struct model facts = *model;

	facts.name = store_name(image, model->name);
	facts.title = store_name(image, model->title);
	facts.credit = store_name(image, model->credit);
	facts.pmu = store_name(image, model->pmu);
	for (int i = 0; i < model->nr_notes; i++)
		notes[i] = store_name(image, model->notes[i]);
	facts.notes = STORE(image, notes, model->nr_notes);
	facts.events = store_events(image, model->events, model->nr_events);
	for (int i = 0; i < MODEL_NR_SAMPLED; i++)
		facts.sampled[i] = store_events(image, model->sampled[i], !!model->sampled[i]);
	facts.nodes = store_nodes(image, model);
	facts.roots.at = STORE(image, model->roots.at, model->roots.nr);
	facts.metrics.at = STORE(image, model->metrics.at, model->metrics.nr);
	facts.affinities = store_affinities(image, model);
	facts.program = NULL;
	return facts;
}

static void store_model(struct image *image, struct model *model, unsigned int flags)
{
	struct image_head *head = (struct image_head *)image->bytes;
	struct image_entry *entry = &head->entries[head->nr_entries];
	struct image_model stored = { store_facts(image, model), .nr_ops = model->program->nr_ops };

	if (++head->nr_entries > IMAGE_MAX_MODELS || strlen(model->name) >= sizeof(entry->name))
		errx(EXIT_FAILURE, "no room for %s: enlarge struct image_head", model->name);
	stored.slots_op = model->program->slots_op;
	stored.ops = STORE(image, model->program->ops, stored.nr_ops);
	stored.nodes = store_node_programs(image, model);
	stored.events_by_name = store_events_by_name(image, model);
	CLEAR_PADDING(stored);
	memcpy(entry->name, model->name, strlen(model->name));
	entry->flags = flags;
	entry->offset = (uintptr_t)STORE(image, &stored, 1);
}

/* For a whole PMU. There are too many ways to lack a part of one, or to add extras. */
static void store_variants(struct image *image, const char *name)
{
	static const unsigned int variants[] = { 0, MODEL_SMT, MODEL_SMT | MODEL_PER_TASK };

	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		struct error error;
		struct model *model = model_load(name, variants[i], &error);

		if (!model)
			errx(EXIT_FAILURE, "%s\n%s", error.message, error.remedy);
		if (!(variants[i] & ~model->flags & MODEL_PER_TASK))
			store_model(image, model, variants[i]);
		model_put(model);
	}
	tdestroy(image->of_model, free);
	image->of_model = NULL;
}

int main(void)
{
	AUTO_FREE char *bytes = xcalloc(MAX_IMAGE, 1);
	struct image image = { bytes, .size = sizeof(struct image_head) };
	const char *name;

	((struct image_head *)bytes)->layout = IMAGE_LAYOUT;
	for (int i = 0; (name = model_name_at(i)); i++)
		store_variants(&image, name);
	if (fwrite(bytes, 1, image.size, stdout) != image.size || fflush(stdout))
		err(EXIT_FAILURE, "cannot write the image");
	return EXIT_SUCCESS;
}
