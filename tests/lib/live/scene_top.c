// SPDX-License-Identifier: GPL-2.0
/*
 * The live view on a simulated machine of 400 CPUs, more than the emulator can run. This file takes
 * the place of tool/cmd/top/feed.c. It can count by cgroup, but not by process.
 */
#include <errno.h>
#include <stdlib.h>

#include "cmd/top/loop.h"
#include "tests/unit/scene.h"
#include "util/alloc.h"
#include "util/clock.h"

#define NR_CPUS 400
#define POD "/kubepods.slice/kubepods-podd1b2c3a4_0e5f_4a6b_8c7d_9e0f1a2b3c4d.slice"
#define ID "3f9a1c07be52d4e8a6b0c9d17e2f48a35b6c7d8e9f00112233445566778899aa"

struct feed {
	struct scene scene;
	struct reading reading;
};

static void add_cgroup(struct scene *scene, const char *name, const struct rate *load, double busy)
{
	scene_run(scene, NR_CPUS, NR_CPUS, load, busy, 0);
	scene_name(scene, scene->counts.nr_scopes - 1, name);
}

static void add_twin(struct scene *scene, const char *path, char *pod_namespace)
{
	add_cgroup(scene, path, load_dram, 0.001);
	container_names_update(
		&scene->counts.scopes[scene->counts.nr_scopes - 1].names,
		&(struct container_names){ pod_namespace, "kafka-broker-controller-0", "kafka" });
}

struct feed *feed_new(const struct feed_options *options)
{
	struct feed *feed = xcalloc(1, sizeof(*feed));
	struct scene *scene = &feed->scene;

	scene_init(scene, "SPR", 0, 3, (double)options->window_ns / NS_PER_S);
	scene_topology(scene, NR_CPUS, 2, 2);
	scene_run(scene, 0, 99, load_icache, 0.6, 0);
	scene_run(scene, 100, 299, load_dram, 0.001, 0);
	scene_run(scene, 300, 303, load_contended, 1, 0);
	scene_run(scene, 304, 398, load_dram, 0.8, 0);
	scene_run(scene, 399, 399, load_mispredicts, 0.7, 0);
	add_cgroup(scene, POD "/cri-containerd-" ID ".scope", load_dram, 2);
	container_names_update(
		&scene->counts.scopes[NR_CPUS].names,
		&(struct container_names){ "shop", "checkout-7d9f8b6c5d-x2x9k", "server" });
	add_cgroup(scene, "/\033[2J\a%s", load_icache, 0.7);
	add_twin(scene, "/kubepods/pod11111111-0e5f-4a6b-8c7d-9e0f1a2b3c4d/" ID, "prod");
	add_twin(scene, "/kubepods/pod22222222-0e5f-4a6b-8c7d-9e0f1a2b3c4d/" ID, "staging");
	feed->reading = (struct reading){ 1, { scene->counts } };
	return feed;
}

void feed_free(struct feed *feed)
{
	scene_free(&feed->scene);
	free(feed);
}

int feed_start(struct feed *feed __attribute__((unused)), enum key_kind by, struct error *err)
{
	return by == KEYS_PROCESS ? fail(err, ENOTSUP, "this scene has no processes") : 0;
}

void feed_stop(struct feed *feed __attribute__((unused)))
{
}

const struct reading *feed_read(struct feed *feed, struct error *err __attribute__((unused)))
{
	return &feed->reading;
}

int main(void)
{
	const struct feed_options options = { .interval_ns = NS_PER_S, .window_ns = 3 * NS_PER_S };
	struct error err = { 0 };

	return top_run(&options, VIEW_CPU, ORDER_BUSY, &err) ? error_print(&err) : EXIT_SUCCESS;
}
