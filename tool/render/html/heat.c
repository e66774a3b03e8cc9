// SPDX-License-Identifier: GPL-2.0
/* The heat map: a column for each CPU, socket by socket, and a line for each node that matters. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/html/page.h"
#include "util/alloc.h"

#define MAX_LINES 16
#define LINE_HEIGHT 22
#define HEADER 34
#define MAX_CELL 60
#define ROOM_FOR_FIGURE 24
#define ROOM_FOR_NUMBER 30
#define SOCKET_GAP 8.0

struct column {
	const struct row *row;
	int cpu, socket;
	double x;
};

struct map {
	const struct model *model;
	struct column *columns;
	size_t nr_columns;
	double cell;
	int nodes[MAX_LINES];
	int nr_nodes;
};

static int by_socket(const void *left, const void *right)
{
	const struct column *a = left, *b = right;

	return a->socket != b->socket ? a->socket - b->socket : a->cpu - b->cpu;
}

static void place_columns(struct map *map, const struct counts *counts, const struct rows *cpus)
{
	struct column *columns = xcalloc(cpus->nr, sizeof(*columns));
	double gaps = 0;

	for (size_t i = 0; i < cpus->nr; i++) {
		int cpu = cpuset_next(&cpus->at[i].cpus, 0);

		columns[i] =
			(struct column){ &cpus->at[i], cpu,
					 cpu < counts->nr_places ? counts->places[cpu].socket : -1,
					 0 };
	}
	qsort(columns, cpus->nr, sizeof(*columns), by_socket);
	for (size_t i = 1; i < cpus->nr; i++) {
		if (columns[i].socket != columns[i - 1].socket && gaps < PICTURE_LABELS)
			gaps += SOCKET_GAP;
		columns[i].x = gaps;
	}
	map->cell = fmin((PICTURE_WIDTH - PICTURE_LABELS - gaps) / (double)cpus->nr, MAX_CELL);
	for (size_t i = 0; i < cpus->nr; i++)
		columns[i].x += PICTURE_LABELS + (double)i * map->cell;
	map->columns = columns;
	map->nr_columns = cpus->nr;
}

/* Utilisation, level 1, and every node that is some CPU's bottleneck or contended on one. */
static void choose_nodes(struct map *map)
{
	const struct model *model = map->model;
	AUTO_FREE bool *matters = xcalloc(model->nr_nodes, sizeof(*matters));

	for (size_t c = 0; c < map->nr_columns; c++) {
		int bottleneck = verdict_of(model, map->columns[c].row).bottleneck;

		for (int i = 0; i < model->nr_nodes; i++)
			matters[i] |=
				i == bottleneck || verdict_contended(model, map->columns[c].row, i);
	}
	if (model->info[MODEL_INFO_UTILISATION] != MODEL_NONE)
		map->nodes[map->nr_nodes++] = model->info[MODEL_INFO_UTILISATION];
	for (int i = 0; i < model->roots.nr; i++)
		map->nodes[map->nr_nodes++] = model->roots.at[i];
	for (int contention = 1; contention >= 0; contention--)
		for (int i = 0; i < model->nr_nodes && map->nr_nodes < MAX_LINES; i++)
			if (matters[i] && model->nodes[i].level > 1 &&
			    model->nodes[i].contention == contention)
				map->nodes[map->nr_nodes++] = i;
}

static void put_header(FILE *out, const struct map *map)
{
	bool sockets = map->columns[0].socket != map->columns[map->nr_columns - 1].socket;
	double free_from = 0;

	fprintf(out, "<text class=\"end\" x=\"%d\" y=\"%d\">CPU</text>\n", PICTURE_LABELS - 8,
		HEADER - 6);
	for (size_t i = 0; i < map->nr_columns; i++) {
		const struct column *column = &map->columns[i];
		bool first = !i || column->socket != column[-1].socket;
		size_t ahead = i + (size_t)(ROOM_FOR_NUMBER / map->cell);

		if (first && sockets && column->socket >= 0)
			fprintf(out, "<text x=\"%.1f\" y=\"12\">socket %d</text>\n", column->x,
				column->socket);
		if (!first && (column->x < free_from || ahead >= map->nr_columns ||
			       map->columns[ahead].socket != column->socket))
			continue;
		fprintf(out, "<text%s x=\"%.1f\" y=\"%d\">%d</text>\n",
			map->cell >= ROOM_FOR_FIGURE ? " class=\"middle\"" : "",
			column->x + (map->cell >= ROOM_FOR_FIGURE ? map->cell / 2 : 0), HEADER - 6,
			column->cpu);
		free_from = column->x + ROOM_FOR_NUMBER;
	}
}

static enum branch colour_of(const struct model *model, const struct model_node *node)
{
	if (!node->level)
		return BRANCH_BALANCED;
	return node->contention ? BRANCH_CONTENTION : branch_of(model, node->index);
}

static void put_cell(FILE *out, const struct map *map, const struct column *column,
		     const struct model_node *node, int y)
{
	const struct value *value = &column->row->values[node->index];
	bool roomy = map->cell >= ROOM_FOR_FIGURE, valued = value->state == VALUE_OK;

	fprintf(out, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\"", column->x, y,
		map->cell - (roomy ? 2 : 0), LINE_HEIGHT - 2);
	if (valued)
		fprintf(out, " opacity=\"%.2f\"><title>cpu%d: %.1f%%</title></rect>",
			0.06 + 0.94 * fmin(fmax(value->value / 100, 0), 1), column->cpu,
			value->value);
	else
		fprintf(out, " class=\"hover\"><title>cpu%d: %s</title></rect>", column->cpu,
			column->row->no_data ? "no data" :
			column->row->idle    ? "idle" :
					       "no value");
	if (roomy && valued)
		fprintf(out, "<text class=\"value\" x=\"%.1f\" y=\"%d\">%.0f</text>",
			column->x + map->cell / 2 - 1, y + 14, fmax(value->value, 0));
	fputc('\n', out);
}

static void put_map(FILE *out, const struct map *map)
{
	fprintf(out,
		"<div class=\"wide\"><svg class=\"heat\" role=\"img\" aria-label=\"CPU heat map\" "
		"viewBox=\"0 0 %d %d\">\n",
		PICTURE_WIDTH, HEADER + map->nr_nodes * LINE_HEIGHT);
	put_header(out, map);
	for (int i = 0; i < map->nr_nodes; i++) {
		const struct model_node *node = &map->model->nodes[map->nodes[i]];
		int y = HEADER + i * LINE_HEIGHT;

		fprintf(out, "<g class=\"b%d\"><text class=\"end\" x=\"%d\" y=\"%d\">%s</text>\n",
			colour_of(map->model, node), PICTURE_LABELS - 8, y + 14,
			node->name + (node->level ? strlen("tma_") : 0));
		for (size_t c = 0; c < map->nr_columns; c++)
			put_cell(out, map, &map->columns[c], node, y);
		fputs("</g>\n", out);
	}
	fputs("</svg></div>\n", out);
}

void page_heat_map(FILE *out, const struct counts *counts)
{
	struct tree *tree = tree_new(counts);
	struct rows cpus = tree_rows(tree, SCOPE_CPU);
	struct map map = { .model = counts->model };

	if (cpus.nr) {
		place_columns(&map, counts, &cpus);
		choose_nodes(&map);
		put_map(out, &map);
		fputs("<p class=\"small\">In percent; a stronger colour is more. A blank is an idle "
		      "CPU, or one without a value.</p>\n",
		      out);
	} else {
		fputs("<p class=\"faint\">These counts are not split by CPU.</p>\n", out);
	}
	free(map.columns);
	rows_free(&cpus);
	tree_free(tree);
}
