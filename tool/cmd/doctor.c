// SPDX-License-Identifier: GPL-2.0
/* tmactl doctor: what this host can do, and the remedy for what it cannot. */
#include "analysis/doctor/facts.h"
#include "cmd/checks.h"
#include "cmd/list.h"

static int examine(struct findings *findings, struct error *err)
{
	struct facts facts;

	if (facts_read(&facts, err))
		return -1;
	facts_diagnose(&facts, findings);
	host_free(&facts.host);
	return 0;
}

static int run(const struct options *options, struct error *err)
{
	return findings_command(options, examine, err);
}

const struct command cmd_doctor = {
	.name = "doctor",
	.summary = "Say what this host can measure, and how to mend the rest",
	.usage = "doctor [--format text|json]\n"
		 "Looks at the CPU, the kernel, permissions, free counters and the module. It\n"
		 "changes nothing, and exits with 1 if this user can measure nothing here.\n",
	.options = OPTIONS(FORMATS(0)),
	.run = run,
};
