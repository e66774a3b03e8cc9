/* SPDX-License-Identifier: GPL-2.0 */
/* Makes counts as the module would: CPUs that rotate through shuffled sets under known loads. */
#ifndef TESTS_SCENE_H
#define TESTS_SCENE_H

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"

#define SCENE_HZ 2e9
#define SCENE_SLICE 0.024
#define SCENE_LANES 6

/* Events per cycle. A list ends in a NULL name; what it leaves out counts nothing. */
struct rate {
	const char *event;
	double rate;
};

/* For Sapphire Rapids. Their level 1, in percent: frontend, bad speculation, backend, retiring. */
extern const struct rate load_contended[];   /* 10, 5, 75, 10; contested accesses */
extern const struct rate load_icache[];	     /* 50, 5, 15, 30; instruction cache misses */
extern const struct rate load_dram[];	     /* 5, 5, 70, 20; DRAM bound */
extern const struct rate load_spinning[];    /* 5, 0, 85, 10; slow pause */
extern const struct rate load_mispredicts[]; /* 10, 50, 15, 25; branch mispredicts */
extern const struct rate load_balanced[];    /* 12, 10, 18, 60; nothing over threshold */

struct scene {
	struct counts counts;
	int nr_always, always[TALLY_MAX_EVENTS];
	int nr_rotating, rotating[MODEL_MAX_EVENTS];
	int nr_sets, order[MODEL_MAX_EVENTS], turn;
	unsigned short seed[3];
};

/* Plans the nodes down to @level, the contention nodes and the info metrics of CPUs. */
void scene_init(struct scene *scene, const char *model, unsigned int flags, int level,
		double seconds);
void scene_free(struct scene *scene);

/* Sockets hold consecutive CPUs, and so do cores. */
void scene_topology(struct scene *scene, int nr_cpus, int nr_sockets, int threads);

/* Fills @rates, by event, from @load. */
void scene_rates(const struct scene *scene, const struct rate *load, double *rates);

/* One slice of @cycles, with the next set. */
void scene_slice(struct scene *scene, int cpu, const double *rates, double cycles);

/* CPUs @first to @last run @load, for the share @busy of the window, its rates off by @noise. */
void scene_run(struct scene *scene, int first, int last, const struct rate *load, double busy,
	       double noise);

int scene_node(const struct scene *scene, const char *name);

/* Drops all that has been counted. */
void scene_forget(struct scene *scene);

/* Turns the scope at @index into the cgroup @path. */
void scene_name(struct scene *scene, size_t index, const char *path);

#endif
