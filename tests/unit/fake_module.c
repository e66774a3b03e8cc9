// SPDX-License-Identifier: GPL-2.0
/* Makes dumps as uapi/tma.h describes them, and hands them to the tool's own reader. */
#include "fake_module.h"

#include <netlink/genl/genl.h>
#include <stdio.h>
#include <string.h>

#include "scene.h"
#include "source/module/standing.h"
#include "source/module/sums.h"
#include "util/alloc.h"
#include "util/clock.h"

#define PLAN_ID 1
#define STARTED 1
#define MESSAGE_SIZE (32 << 10)
#define MESSAGES_AT_ONCE 4 /* about what one datagram holds */

struct fake_module fake_module;

static struct scene scene;
static struct cached_plan cached = { PLAN_ID, .usable = true };
static double rates[MODEL_MAX_EVENTS];

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the linker's names. */
int __wrap_standing_open(struct standing *standing, struct error *err);
int __wrap_standing_refresh(struct standing *standing, struct error *err);
void __wrap_standing_close(struct standing *standing);
int __wrap_host_read(struct host *host, struct error *err);
int __wrap_protocol_cpus(struct nl_conn *conn, const struct module_status *module,
			 const struct cpuset *cpus, struct cpus_status *status, struct error *err);
int __wrap_sums_read(struct nl_conn *conn, struct sums_query *query, struct error *err);
/* NOLINTEND(bugprone-reserved-identifier) */

static void make_plan(struct plan *plan)
{
	const struct model *model = scene.counts.model;

	*plan = (struct plan){ .by = KEYS_CGROUP,
			       .slice_us = 24000,
			       .nr_always = 1,
			       .always = { model->cycles },
			       .nr_lanes = SCENE_LANES,
			       .nr_sets = scene.nr_sets,
			       .sets = xcalloc(scene.nr_sets, sizeof(*plan->sets)) };
	for (int i = 0; i < scene.nr_always; i++)
		if (scene.always[i] != model->cycles &&
		    model->events[scene.always[i]].kind != MODEL_EVENT_METRIC)
			plan->always[plan->nr_always++] = scene.always[i];
	for (int i = 0; i < scene.nr_rotating; i++) {
		plan->sets[i / SCENE_LANES].event[i % SCENE_LANES] = scene.rotating[i];
		plan->sets[i / SCENE_LANES].used[i % SCENE_LANES] = true;
	}
}

void fake_module_load(int nr_cpus, int nr_keys)
{
	scene_init(&scene, "SPR", MODEL_SMT, 3, 1);
	scene_topology(&scene, nr_cpus, 1, 2);
	scene_rates(&scene, load_dram, rates);
	for (int e = 0; e < scene.counts.model->nr_events; e++)
		rates[e] = rates[e] ?: 1e-3 * erand48(scene.seed);
	rates[scene.counts.model->cycles] = 1;
	make_plan(&cached.plan);
	fake_module = (struct fake_module){ nr_cpus, nr_keys, scene.nr_sets,
					    .keys = xcalloc(nr_keys, sizeof(*fake_module.keys)) };
	for (int i = 0; i < nr_keys; i++)
		fake_module.keys[i].id = i;
}

void fake_module_unload(void)
{
	free(cached.plan.sets);
	free(fake_module.keys);
	scene_free(&scene);
}

int __wrap_standing_refresh(struct standing *standing, struct error *err __attribute__((unused)))
{
	standing->status =
		(struct module_status){ .now = clock_ns(CLOCK_BOOTTIME),
					.tsc_hz = SCENE_HZ,
					.standing = { .exists = true,
						      .state = TMA_STATE_RUNNING,
						      .started = STARTED,
						      .running_ns = fake_module.running_ns,
						      .history_s = 300 } };
	return 0;
}

int __wrap_standing_open(struct standing *standing, struct error *err)
{
	*standing = (struct standing){ .conn = (struct nl_conn *)&fake_module,
				       .cache = { scene.counts.model, .nr_own = 1, .nr = 1,
						  .entries = &cached } };
	return __wrap_standing_refresh(standing, err);
}

void __wrap_standing_close(struct standing *standing __attribute__((unused)))
{
}

int __wrap_host_read(struct host *host, struct error *err __attribute__((unused)))
{
	int nr = scene.counts.nr_places;

	*host = (struct host){ .smt = true, .nr_places = nr };
	host->places = memcpy(xcalloc(nr, sizeof(*host->places)), scene.counts.places,
			      nr * sizeof(*host->places));
	return 0;
}

int __wrap_protocol_cpus(struct nl_conn *conn __attribute__((unused)),
			 const struct module_status *module __attribute__((unused)),
			 const struct cpuset *cpus __attribute__((unused)),
			 struct cpus_status *status, struct error *err __attribute__((unused)))
{
	*status = (struct cpus_status){ .history_from = clock_ns(CLOCK_BOOTTIME) - 2 * NS_PER_S };
	return 0;
}

/* It grows with @slices, and differs by up to a tenth of a slice from one @salt to the next. */
static uint64_t count_of(int event, uint64_t slices, uint64_t salt)
{
	uint64_t noise = (salt * 1000003 + slices * 7919 + event) * 0x9e3779b97f4a7c15 >> 54;

	return (uint64_t)(rates[event] * FAKE_SLICE_CYCLES *
			  ((double)slices + (double)noise / 1e4));
}

static void put_set(struct nl_msg *message, int set, uint64_t turns, uint64_t salt)
{
	struct {
		struct tma_set_sums head;
		uint64_t words[TMA_MAX_LANES + 1 + 2 * TALLY_PRODUCTS(TMA_MAX_LANES)];
	} sums;
	int events[TMA_MAX_LANES], nr = plan_set_events(&cached.plan, set, events);
	uint64_t *at = sums.words;

	sums.head = (struct tma_set_sums){ set, nr + 1, turns };
	*at++ = turns * FAKE_SLICE_CYCLES;
	for (int i = 0; i < nr; i++)
		*at++ = count_of(events[i], turns, salt);
	for (int j = 0; j <= nr; j++) {
		for (int i = 0; i <= j; i++) {
			*at++ = (uint64_t)((double)sums.words[i] * (double)sums.words[j] /
					   (double)turns * (i && i == j ? 1.1 : 1));
			*at++ = 0;
		}
	}
	nla_put(message, TMA_A_SET, (int)((char *)at - (char *)&sums), &sums);
}

static void put_sums(struct nl_msg *message, uint64_t turns, uint64_t salt)
{
	uint64_t always[PLAN_MAX_ALWAYS] = { 0 }, metrics[TMA_METRICS] = { 0 };
	const struct model *model = scene.counts.model;
	uint64_t slices = turns * scene.nr_sets;

	for (int i = 0; i < cached.plan.nr_always; i++)
		always[i] = (uint64_t)(rates[cached.plan.always[i]] * FAKE_SLICE_CYCLES) * slices;
	for (int e = 0; e < model->nr_events; e++)
		if (model->events[e].kind == MODEL_EVENT_METRIC)
			metrics[model->events[e].metric_field] = count_of(e, slices, salt);
	nla_put_u64(message, TMA_A_SLICES, slices);
	nla_put(message, TMA_A_ALWAYS, cached.plan.nr_always * (int)sizeof(*always), always);
	nla_put(message, TMA_A_METRICS, sizeof(metrics), metrics);
	for (int set = 0; turns && set < scene.nr_sets; set++)
		put_set(message, set, turns, salt);
}

static void put_key(struct nl_msg *message, int place)
{
	const struct fake_key *key = &fake_module.keys[place];
	char name[64];

	nla_put_u32(message, TMA_A_KEY, place);
	if (place) {
		snprintf(name, sizeof(name), "/system.slice/job-%llu.service",
			 (unsigned long long)key->id);
		nla_put_u64(message, TMA_A_KEY_ID, key->id);
		nla_put_string(message, TMA_A_KEY_NAME, name);
	}
	put_sums(message, key->turns, place);
}

static void put_cpu(struct nl_msg *message, const struct sums_query *query, int index)
{
	uint64_t ns = query->step ?: fake_module.running_ns;
	uint64_t from = query->from + index % query->nr_counts * query->step;

	nla_put_u32(message, TMA_A_CPU, index / query->nr_counts);
	nla_put_u64(message, TMA_A_FROM, from);
	nla_put_u64(message, TMA_A_HELD_NS, ns);
	put_sums(message, ns / NS_PER_MS / scene.nr_sets, from + index);
}

static struct nl_msg *message_at(const struct sums_query *query, int index)
{
	struct nl_msg *message;

	if (query->keys && index && !fake_module.keys[index].id)
		return NULL;
	message = nlmsg_alloc_size(MESSAGE_SIZE);
	genlmsg_put(message, 0, 0, NLMSG_MIN_TYPE, 0, NLM_F_MULTI, TMA_CMD_GET_COUNTS, 1);
	nla_put_u32(message, TMA_A_PLAN_ID, PLAN_ID);
	if (query->keys)
		put_key(message, index);
	else
		put_cpu(message, query, index);
	return message;
}

static int make_datagram(char *datagram, const struct sums_query *query, int first, int end)
{
	uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int size = 0;

	for (int i = first; i < first + MESSAGES_AT_ONCE && i < end; i++) {
		struct nl_msg *message = message_at(query, i);

		if (!message)
			continue;
		memcpy(datagram + size, nlmsg_hdr(message), nlmsg_hdr(message)->nlmsg_len);
		size += (int)nlmsg_hdr(message)->nlmsg_len;
		nlmsg_free(message);
	}
	fake_module.cpu_seconds += (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - began) / 1e9;
	return size;
}

int __wrap_sums_read(struct nl_conn *conn __attribute__((unused)), struct sums_query *query,
		     struct error *err)
{
	static _Alignas(8) char datagram[MESSAGES_AT_ONCE * MESSAGE_SIZE];
	int end = query->keys ? fake_module.nr_keys : fake_module.nr_cpus * (int)query->nr_counts;

	if (query->keys && fake_module.before_keys)
		fake_module.before_keys();
	if (query->keys)
		query->counts->keys = KEYS_CGROUP;
	err->status = 0;
	for (int first = 0; first < end && !err->status; first += MESSAGES_AT_ONCE)
		nl_conn_receive(datagram, make_datagram(datagram, query, first, end),
				sums_add_reply, query, err);
	return err->status ? -1 : 0;
}
