// SPDX-License-Identifier: GPL-2.0
/* Forks, investigates, and saves the result as text and as JSON. */
#include "cmd/record/trigger_job.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/why/why.h"
#include "render/render.h"
#include "util/alloc.h"
#include "util/file.h"

/* As text if there is a @heading. */
static int save(const struct why *why, const char *stem, const char *heading, struct error *err)
{
	char *path = xasprintf("%s%s", stem, heading ? TRIGGER_JOB_TEXT : TRIGGER_JOB_JSON);
	struct atomic_file text_file;
	int result;

	atomic_file_begin(&text_file);
	if (heading) {
		fprintf(text_file.out, "%s\n\n", heading);
		render_why_text(text_file.out, why, true, false);
	} else {
		render_why_json(text_file.out, why);
	}
	result = atomic_file_commit(&text_file, path, FILE_PRIVATE, err);
	if (!result && heading)
		notice("saved %s", path);
	free(path);
	return result;
}

static int investigate(const char *stem, const char *heading, enum collector collector,
		       const struct cpuset *cpus, struct error *err)
{
	struct why_request request = { .collector = collector, .keep_going = true };
	struct workload *workload =
		workload_open(&(struct target_options){ .cpus = *cpus }, 0, err);
	struct why *why = workload ? why_investigate(workload, &request, err) : NULL;
	int result = !why || save(why, stem, NULL, err) || save(why, stem, heading, err);

	if (why)
		why_free(why);
	workload_close(workload);
	return result;
}

pid_t trigger_job_start(const char *stem, const char *heading, enum collector collector,
			const struct cpuset *cpus)
{
	struct error err;
	pid_t pid = fork();

	if (pid < 0)
		notice("cannot investigate: %s", strerror(errno));
	if (pid)
		return pid > 0 ? pid : 0;
	/* It shares the recorder's lock on the directory, which a successor will want. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	_exit(investigate(stem, heading, collector, cpus, &err) ? error_print(&err) : EXIT_SUCCESS);
}

bool trigger_job_has_ended(pid_t pid, bool wait)
{
	return waitpid(pid, NULL, wait ? 0 : WNOHANG) != 0;
}
