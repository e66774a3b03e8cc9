// SPDX-License-Identifier: GPL-2.0
/* The controllers count only while some process holds their events, and an export soon ends. */
#include "cmd/export/window_traffic.h"

#include <math.h>
#include <sys/param.h>

#include "source/common/traffic_meter.h"
#include "source/recording/directory.h"

/* In seconds. */
#define LONGEST_LOOK_BACK 300
#define RECORDERS_LAG 2
#define SHORTEST_SAMPLE 0.1
#define LONGEST_SAMPLE 1.0

#define SAMPLED_SHARE (1.0 / 15) /* of the time since the export before */

/* Beside the series' scopes. */
#define OWN_STATE "traffic"
#define UNTIL "until"

struct gathered {
	struct traffic traffic;
	int64_t from, until;
};

static int take_interval(const struct interval *interval, void *context,
			 struct error *err __attribute__((unused)))
{
	struct gathered *gathered = context;

	if (interval->span.from < gathered->from)
		return 0;
	traffic_add(&gathered->traffic, &interval->reading.part->traffic);
	gathered->until = MAX(gathered->until, interval->span.to);
	return 0;
}

static void read_recorded(struct gathered *gathered)
{
	int64_t now = when_now();
	struct source_spec spec = { SOURCE_HISTORY, RECORDING_DIR_DEFAULT,
				    .when.last_ns = MAX(now - gathered->from, 1) };
	struct source *source = source_open(&spec, IGNORE_ERROR);

	if (source)
		source_drain(source, true, &(struct sink){ take_interval, .context = gathered },
			     IGNORE_ERROR);
	source_close(source);
}

static void count_now(struct gathered *gathered, const struct counts *totals, double seconds,
		      struct workload *workload)
{
	struct traffic_meter *meter;
	struct cpuset cpus = { 0 };

	for (size_t i = 0; i < totals->nr_scopes; i++)
		cpuset_add(&cpus, scope_cpu(&totals->scopes[i].of));
	meter = traffic_meter_open(&cpus, NULL);
	if (traffic_meter_counts(meter))
		workload_wait(workload, clock_now() + (uint64_t)(seconds * NS_PER_S));
	gathered->traffic = traffic_meter_total(meter).sockets;
	gathered->until = when_now();
	traffic_meter_close(meter);
}

struct traffic window_traffic(struct export_state *state, const struct counts *totals,
			      struct workload *workload)
{
	json_t *until = json_object_get(json_object_get(state->series, OWN_STATE), UNTIL);
	double window = fmin(state->age + LONGEST_SAMPLE + RECORDERS_LAG, totals->seconds);
	int64_t start = when_now() - (int64_t)(fmin(window, LONGEST_LOOK_BACK) * NS_PER_S);
	struct gathered gathered = { .from = MAX(json_integer_value(until), start) };

	if (!traffic_is_offered())
		return gathered.traffic;
	read_recorded(&gathered);
	if (!gathered.traffic.nr)
		count_now(&gathered, totals,
			  fmin(fmax(SAMPLED_SHARE * window, SHORTEST_SAMPLE), LONGEST_SAMPLE),
			  workload);
	json_object_set_new(state->series, OWN_STATE,
			    json_pack("{s:I}", UNTIL, (json_int_t)gathered.until));
	return gathered.traffic;
}
