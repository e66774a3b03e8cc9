// SPDX-License-Identifier: GPL-2.0
/* tmactl status: what the module is doing, what it holds, and what that costs. */

#include <stdlib.h>

#include "cmd/list.h"
#include "render/status.h"
#include "source/module/holder.h"

static int show(bool json, struct error *err)
{
	struct standing standing;
	struct status_view view = { .module = &standing.status,
				    .collection = &standing.status.standing,
				    .cache = &standing.cache };
	int result = standing_open(&standing, err);

	if (!result)
		result = protocol_cpus(standing.conn, view.module, &standing.cache.cpus, &view.cpus,
				       err);
	if (!result && view.module->lease.exists)
		view.holder = holder_name(&view.module->lease);
	else if (!result && view.module->lapsed_lease.exists)
		view.holder = holder_name(&view.module->lapsed_lease);
	if (!result)
		(json ? render_status_json : render_status_text)(&view);
	free(view.holder);
	standing_close(&standing);
	return result;
}

static int run(const struct options *options, struct error *err)
{
	return show(options->format == FORMAT_JSON, err);
}

const struct command cmd_status = {
	.name = "status",
	.summary = "Show what is being collected, what that holds, and what it costs",
	.usage = "status [--format text|json]\n"
		 "Shows the collection's state, CPUs and plan, the counters that it holds and\n"
		 "leaves for others, and its cost in time and memory.\n",
	.options = OPTIONS(FORMATS(0)),
	.run = run,
};
