// SPDX-License-Identifier: GPL-2.0
/* Probes an empty function of the tool's own with the same programs, and takes medians. */
#include "source/waits/timing/calibrate.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "source/waits/timing/stand_in.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/quantile.h"
#include "util/statfile.h"

#define TRIALS 201

struct trials {
	double ns[TRIALS], whole_ns[TRIALS], unmeasured_ns[TRIALS], counts[CALL_EVENTS][TRIALS];
	size_t nr, nr_counted[CALL_EVENTS];
};

static void take_trial(const struct timed_call *call, void *context)
{
	struct trials *trials = context;

	if (trials->nr == TRIALS)
		return;
	trials->ns[trials->nr++] = (double)call->ns;
	for (int i = 0; i < CALL_EVENTS; i++)
		if (!(call->unread >> i & 1) && !call->counts[i].missed_ns)
			trials->counts[i][trials->nr_counted[i]++] = (double)call->counts[i].count;
}

static void time_calls(void (*call)(void), double ns[TRIALS])
{
	for (int i = 0; i < TRIALS; i++) {
		uint64_t start = clock_now();

		call();
		ns[i] = (double)(clock_now() - start);
	}
}

static void run_trials(struct control *control, void (*call)(void), struct trials *trials)
{
	control->calibrating = control->admits_calls = true;
	time_calls(call, trials->whole_ns);
	control->admits_calls = false;
	time_calls(call, trials->unmeasured_ns);
	control->calibrating = false;
}

int calibrate_probes(const struct probes *probes, struct call_ring *ring,
		     const struct call_request *request, struct probe_cost *cost, struct error *err)
{
	AUTO_FREE struct trials *trials = xcalloc(1, sizeof(*trials));
	struct stand_in stand_in = stand_in_for(request);
	int fd = statfile_open("/proc/self/exe"), result;
	struct call_request own = { { &(struct probe_site){ fd, .offset = stand_in.begin }, 1 },
				    { &(struct probe_site){ fd, .offset = stand_in.end }, 1 },
				    .ending = request->ending };
	struct uprobes uprobes = { 0 };

	result = uprobes_add(&uprobes, probes, &own, getpid(), err);
	if (!result)
		run_trials(probes->control, stand_in.call, trials);
	uprobes_remove(&uprobes, false);
	call_maps_take(ring, take_trial, trials);
	if (fd >= 0)
		close(fd);
	if (result)
		return -1;
	if (!trials->nr) {
		fail(err, EIO, "the kernel accepted a probe in tmactl itself, but it never fired");
		return remedy(err, "Install tmactl on a local file system, and try again.");
	}
	cost->ns = quantile_of(trials->ns, trials->nr, 0.5);
	cost->whole_ns = quantile_of(trials->whole_ns, TRIALS, 0.5);
	cost->hit_ns = quantile_of(trials->unmeasured_ns, TRIALS, 0.5) / HITS_A_CALL;
	/* An event that never had its turn here keeps its share of the cost. */
	for (int i = 0; i < CALL_EVENTS; i++)
		cost->counts[i] =
			fmax(quantile_of(trials->counts[i], trials->nr_counted[i], 0.5), 0);
	return 0;
}
