// SPDX-License-Identifier: GPL-2.0
/* Says what the facts allow, and the remedy for each thing that they do not. */
#include <stdlib.h>

#include "analysis/doctor/facts.h"
#include "source/common/spe_packets.h"
#include "source/sample/events.h"
#include "util/strbuf.h"

/* From here on, Debian's and Ubuntu's kernels allow perf_event_open() only with CAP_SYS_ADMIN. */
#define PARANOID_ADMIN_ONLY 3

static bool is_measurable(const struct facts *facts)
{
	return (!facts->no_model.status || facts->generic) && !facts->no_pmu.status &&
	       !facts->old_kernel.status;
}

static bool module_applies(const struct facts *facts)
{
	return is_measurable(facts) && facts->host.id.vendor != MODEL_VENDOR_ARM;
}

static void blame_kernel_for_slots(const struct facts *facts, struct findings *findings)
{
	found(findings, "kernel", GRADE_WARNING, "Linux %s does not offer this CPU's SLOTS counter",
	      facts->release);
	advise(findings, "Level 1 then takes turns on general counters. A newer kernel has it.");
}

static void check_hardware(const struct facts *facts, struct findings *findings)
{
	if (facts->no_model.status)
		found_error(findings, "cpu", facts->generic ? GRADE_WARNING : GRADE_FAILED,
			    &facts->no_model);
	else
		found(findings, "cpu", GRADE_OK, "%s; %s", facts->models, facts->host.identity);

	if (facts->no_pmu.status && facts->host.nr_counters) {
		found(findings, "pmu", GRADE_FAILED,
		      "the CPU offers %d counters, but this kernel does not drive them",
		      facts->host.nr_counters);
		advise(findings,
		       "'dmesg | grep -i \"performance events\"' says why. The kernel may "
		       "lack CONFIG_PERF_EVENTS, or have found them broken or taken.");
	} else if (facts->no_pmu.status) {
		found_error(findings, "pmu", GRADE_FAILED, &facts->no_pmu);
	} else if (facts->host.virtual_machine) {
		found(findings, "pmu", GRADE_WARNING,
		      "a virtual one, which may hide or miscount events");
		advise(findings,
		       "'tmactl selftest' shows whether it can be trusted. Each access to "
		       "a counter's register may trap to the hypervisor, so collecting "
		       "costs more, and --by far more: see 'tmactl status'.");
	} else {
		found(findings, "pmu", GRADE_OK, "present, and this is no virtual machine");
	}

	if (facts->old_kernel.status)
		found_error(findings, "kernel", GRADE_FAILED, &facts->old_kernel);
	else if (facts->lacks_slots && !facts->host.virtual_machine)
		blame_kernel_for_slots(facts, findings);
	else
		found(findings, "kernel", is_measurable(facts) ? GRADE_OK : GRADE_NOTE,
		      "Linux %s%s", facts->release,
		      is_measurable(facts) && !facts->generic ? ", which knows this CPU" : "");
}

static void check_permission(const struct facts *facts, struct findings *findings)
{
	static const char *const reaches[] = {
		[REACH_NOTHING] = "nothing",
		[REACH_OWN_USER_MODE] = "only their own processes, in user mode",
		[REACH_OWN_PROCESSES] = "only their own processes",
		[REACH_CPUS] = "every CPU and process",
	};
	enum grade grade = facts->reach == REACH_CPUS ? GRADE_OK : GRADE_WARNING;

	/* perf refuses for another cause, which the counters' finding names. */
	if (!facts->reach && facts->no_counters.status)
		return;
	if (!facts->reach && facts->no_module.status)
		grade = GRADE_FAILED;
	found(findings, "permission", grade, "through perf, this user may measure %s",
	      reaches[facts->reach]);
	if (grade != GRADE_OK)
		advise(findings,
		       "Use sudo, or have %s. kernel.perf_event_paranoid is %ld; "
		       "2 allows one's own processes, and 0 whole CPUs.",
		       facts->paranoid >= PARANOID_ADMIN_ONLY ? "CAP_SYS_ADMIN" : "CAP_PERFMON",
		       facts->paranoid);
}

static void check_counters(const struct facts *facts, struct findings *findings)
{
	const struct holdings *holds = &facts->holds;

	if (facts->no_counters.status) {
		found_error(findings, "counters", GRADE_FAILED, &facts->no_counters);
	} else if (facts->counters_known) {
		found(findings, "counters", facts->shortfall[0] ? GRADE_WARNING : GRADE_OK,
		      "%d general ones are available; %s %d, for %d set%s",
		      holds->general + holds->general_left,
		      facts->counters_ours ? "the running collection holds" :
					     "the default plan takes",
		      holds->general, facts->nr_sets, plural(facts->nr_sets));
		if (facts->shortfall[0])
			advise(findings, "%.400s %s", facts->shortfall,
			       facts->host.virtual_machine ?
				       "A hypervisor often withholds these." :
				       "Look for a perf session or agent that pins counters.");
	}
	if (facts->watchdog)
		found(findings, "watchdog", GRADE_OK,
		      "on; it takes a counter, and can stay (kernel.nmi_watchdog)");
	else
		found(findings, "watchdog", GRADE_OK, "off");
}

static void check_pebs(const struct facts *facts, struct findings *findings)
{
	if (!facts->has_line_events) {
		found(findings, "sampling", GRADE_WARNING,
		      "this CPU has no event that samples contended loads, so 'tmactl lines' cannot work");
		advise(findings,
		       "If 'perf c2c record' works here, 'tmactl lines -i' reads its file.");
	} else if (facts->precise) {
		found(findings, "sampling", GRADE_OK,
		      "precise, so 'tmactl lines' can find addresses");
	} else {
		found(findings, "sampling", GRADE_WARNING,
		      "not precise, so 'tmactl lines' cannot work");
		advise(findings, "It needs Intel's PEBS, which most hypervisors hide.");
	}
}

static void check_ibs(const struct facts *facts, struct findings *findings)
{
	if (facts->reach != REACH_CPUS && !facts->op_pmu.filters &&
	    !(facts->reach == REACH_OWN_PROCESSES && facts->ibs_follows_threads)) {
		found(findings, "sampling", GRADE_WARNING,
		      "there is IBS, but not for this user, so 'tmactl lines' cannot work");
		advise(findings,
		       "Use sudo. From Linux 6.14 on, anyone may sample their own processes with it.");
		return;
	}
	found(findings, "sampling", GRADE_OK, "by IBS, so 'tmactl lines' can find addresses%s",
	      operation_tells_dies(&facts->host.id) ?
		      "" :
		      "; before Zen 4 it cannot tell the dies of a node apart");
}

static void check_spe(const struct facts *facts, struct findings *findings)
{
	if (spe_knows_sources(facts->op_pmu.midr))
		found(findings, "sampling", GRADE_OK,
		      "by SPE, so 'tmactl lines' can find addresses");
	else
		found(findings, "sampling", GRADE_WARNING,
		      "by SPE, but what its data sources mean on this CPU is not known, so 'tmactl lines' may miss contention");
}

static void check_sampling(const struct facts *facts, struct findings *findings)
{
	struct error lack = { 0 };

	if (facts->host.id.vendor == MODEL_VENDOR_INTEL) {
		check_pebs(facts, findings);
	} else if (!facts->op_pmu.name[0]) {
		refusal_no_op_pmu(&facts->host, &lack);
		found_error(findings, "sampling", GRADE_WARNING, &lack);
	} else {
		(facts->host.id.vendor == MODEL_VENDOR_AMD ? check_ibs : check_spe)(facts,
										    findings);
	}
}

static void check_neighbours(const struct host *host, struct findings *findings)
{
	char *isolated = cpuset_format(&host->isolated);

	found(findings, "smt", GRADE_OK, "%s; %d CPUs online", host->smt ? "on" : "off",
	      cpuset_count(&host->online));
	if (*isolated) {
		found(findings, "isolated", GRADE_NOTE, "CPUs %.400s are left out", isolated);
		advise(findings, "Name them with --cpus to give them one fixed set and no timer.");
	} else {
		found(findings, "isolated", GRADE_OK, "none");
	}
	free(isolated);
	if (host->mediated_pmu) {
		found(findings, "guests", GRADE_WARNING,
		      "KVM hands guests a mediated PMU: while one runs nothing can be measured, and "
		      "while tmactl measures none can start");
		advise(findings, "Measure inside the guests, or load kvm_intel or kvm_amd with "
				 "enable_mediated_pmu=N.");
	} else if (host->kvm_guests) {
		found(findings, "guests", GRADE_WARNING,
		      "KVM guests run here, and their own counters rank below ours");
		advise(findings, "If they profile themselves, leave them more with --counters.");
	}
}

static void check_module(const struct facts *facts, struct findings *findings)
{
	if (!facts->no_module.status) {
		found(findings, "module", GRADE_OK, "tma %s is loaded", facts->module_version);
	} else if (facts->module_loaded || facts->module_out_of_reach) {
		found_error(findings, "module", GRADE_WARNING, &facts->no_module);
	} else if (facts->module_installed) {
		found(findings, "module", GRADE_OK, "installed; 'sudo tmactl start' will load it");
	} else {
		found(findings, "module", GRADE_WARNING, "not installed for this kernel");
		advise(findings,
		       "'tmactl start' needs it; 'report --for' and the other commands that "
		       "measure work through perf meanwhile.");
	}
}

static void check_dkms(const struct facts *facts, struct findings *findings)
{
	if (facts->module_installed && facts->in_dkms) {
		found(findings, "dkms", GRADE_OK, "has built the module for this kernel");
	} else if (!facts->has_dkms || !facts->in_dkms) {
		found(findings, "dkms", facts->module_installed ? GRADE_NOTE : GRADE_WARNING, "%s",
		      facts->has_dkms ? "does not know the module" : "not installed");
		advise(findings,
		       "The tma-dkms package, or 'sudo make install', has the module built "
		       "for each new kernel.");
	} else if (!facts->has_headers) {
		found(findings, "dkms", GRADE_WARNING, "lacks this kernel's headers");
		advise(findings,
		       "Install linux-headers-%s, then run 'sudo dkms install tma/" VERSION "'.",
		       facts->release);
	} else {
		found(findings, "dkms", GRADE_WARNING, "has not built the module for this kernel");
		advise(findings,
		       "Run 'sudo dkms install tma/" VERSION "', which says why if it fails.");
	}
}

static void check_signing(const struct facts *facts, struct findings *findings)
{
	if (!facts->signatures_required) {
		found(findings, "signing", GRADE_OK, "modules need no signature");
	} else if (facts->module_loaded) {
		found(findings, "signing", GRADE_OK, "required, and the module's was accepted");
	} else {
		found(findings, "signing", GRADE_WARNING,
		      "Secure Boot or lockdown admits only signed modules");
		advise(findings,
		       "Unless 'mokutil --test-key /var/lib/dkms/mok.pub' says that DKMS's "
		       "key is enrolled, enrol it with --import, and reboot.");
	}
}

void facts_diagnose(const struct facts *facts, struct findings *findings)
{
	check_hardware(facts, findings);
	if (is_measurable(facts)) {
		check_permission(facts, findings);
		check_counters(facts, findings);
		check_sampling(facts, findings);
	}
	check_neighbours(&facts->host, findings);
	if (module_applies(facts)) {
		check_module(facts, findings);
		check_dkms(facts, findings);
		check_signing(facts, findings);
	}
	if (findings_count(findings, GRADE_FAILED))
		found(findings, "result", GRADE_FAILED,
		      "top-down cannot be measured; 'report FILE' and 'diff' still read saved counts");
	else if (module_applies(facts) && !facts->no_module.status)
		found(findings, "result", GRADE_OK,
		      "ready: try 'tmactl start', then 'tmactl report'");
	else
		found(findings, "result", GRADE_OK, "ready through perf: try 'tmactl %s'",
		      facts->reach == REACH_CPUS ? "report --for 5s" : "run -- COMMAND");
}
