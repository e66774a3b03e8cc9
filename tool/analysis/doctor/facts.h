/* SPDX-License-Identifier: GPL-2.0 */
/* What doctor wants to know about this host. Finding it out changes nothing, and loads nothing. */
#ifndef ANALYSIS_DOCTOR_FACTS_H
#define ANALYSIS_DOCTOR_FACTS_H

#include "analysis/doctor/findings.h"
#include "os/host.h"
#include "topdown/plan/plan.h"

enum reach {
	REACH_NOTHING,
	REACH_OWN_USER_MODE,
	REACH_OWN_PROCESSES,
	REACH_CPUS,
};

/* A struct error with a status of 0 is no fault. */
struct facts {
	struct host host;
	char release[72];
	char models[192]; /* their titles and names */
	struct error no_model, no_pmu, old_kernel;
	bool generic; /* with no_model: cycles and instructions can still be counted */

	enum reach reach; /* through perf */
	long paranoid;
	bool watchdog;
	bool precise;	      /* the PMU can sample precisely */
	bool has_line_events; /* the model has events for that, which show contended lines */
	struct host_op_pmu op_pmu;
	bool ibs_follows_threads; /* as it does from Linux 6.2 on; only tried with
				     REACH_OWN_PROCESSES */
	bool lacks_slots;	  /* the CPU has SLOTS, but perf offers none */

	/* On the CPU that has the fewest; if our own collection runs, as it found them. */
	bool counters_known, counters_ours;
	struct holdings holds;
	int nr_sets;
	struct error no_counters; /* they are taken, refused or faulty */
	char shortfall[512];	  /* what the default plan cannot measure */

	struct error no_module; /* why this user cannot talk to it */
	char module_version[32];
	bool module_loaded, module_installed;
	bool module_out_of_reach; /* this is not the host's network namespace */
	bool has_dkms, in_dkms, has_headers;
	bool signatures_required;
};

/* The caller frees facts->host. */
int facts_read(struct facts *facts, struct error *err);

/* Pure. Something is graded as failed only if this user can measure nothing at all. */
void facts_diagnose(const struct facts *facts, struct findings *findings);

#endif
