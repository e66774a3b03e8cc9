/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the source that samples this host. */
#ifndef SOURCE_SAMPLE_STATE_H
#define SOURCE_SAMPLE_STATE_H

#include "source/sample/rate_limit.h"
#include "source/sample/spe_reader.h"
#include "source/sample/stream.h"
#include "source/sample/watcher.h"

struct sampler {
	struct source source;
	struct host host;
	struct target target;
	struct sample_events events;
	size_t memory;
	const struct sink *sink; /* of the drain at hand */
	struct cpuset cpus;
	struct evsel_target where;
	struct family family;
	int cgroup;	    /* its open folder, if where.cgroup is set */
	struct evsel tasks; /* mappings, names, forks and exits */
	struct stream streams[SAMPLE_MAX_EVENTS];
	struct spe_reader spe; /* for the first of those, if it is SPE's */
	struct watcher watcher;
	struct rate_limit rate_limit;
	pid_t self;
	bool several_sockets;
	uint64_t started, checked, check_interval;
	bool check_now;
};

static inline bool uses_spe(const struct sampler *sampler)
{
	return sampler->source.samples.sampler == SAMPLER_SPE;
}

/* opening.c */

/* Chooses the events and opens them, disabled. Even after a failure, they are to be closed. */
int sampler_open_events(struct sampler *sampler, const struct source_spec *spec, struct error *err);
void sampler_close_events(struct sampler *sampler);

/* intake.c */

/* Hands what is in the rings to sampler->sink. The @last time, nothing is held back. */
void sampler_drain_rings(struct sampler *sampler, bool last);
ring_reader sampler_take_record;

#endif
