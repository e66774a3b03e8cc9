// SPDX-License-Identifier: GPL-2.0
/* Starts coz, collects what it wrote, and translates its complaints. */
#include "analysis/whatif/coz.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/source.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/statfile.h"

/* An experiment takes half a second, and each run's last is lost. */
#define SHORTEST_RUN_NS (3 * NS_PER_S / 2)
#define LOG_BYTES 65536 /* coz has its say first; what follows is the program's */

/* Files without names, so that nothing is left behind however we end. */
struct files {
	int log, profile;
};

/* Whatever is started in between writes both of its streams to @log. */
static struct workload *hold_logged(char **command, int log, struct error *err)
{
	int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	struct workload *workload;

	dup2(log, STDERR_FILENO);
	workload = workload_open(&(struct target_options){ .command = command },
				 WORKLOAD_DIVERT_OUTPUT, err);
	dup2(saved, STDERR_FILENO);
	close(saved);
	return workload;
}

int coz_check(struct error *err)
{
	char *command[] = { "coz", "--help", NULL };
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct workload *workload = hold_logged(command, null, err);
	int result = workload ? workload_release(workload, err) : -1;

	if (workload)
		workload_finish(workload, false);
	workload_close(workload);
	close(null);
	if (!result || err->code != ENOENT)
		return result;
	fail(err, ENOPKG, "the causal profiler coz is not installed");
	return remedy(err, "On Debian 12 and Ubuntu: apt install coz-profiler. Debian 13 has no "
			   "such package, so build coz from its source.");
}

/* coz knows files by their canonical path, and matches on its end. */
static const char *plain_end(const char *path)
{
	for (const char *dots; (dots = strstr(path, "./"));)
		path = dots + 2;
	return path;
}

static char **coz_command(char **command, const struct code *code, const struct files *files)
{
	char **words = NULL;
	size_t nr = 0;

	*APPEND(words, nr) = xstrdup("coz");
	*APPEND(words, nr) = xstrdup("run");
	*APPEND(words, nr) = xasprintf("--output=/proc/%d/fd/%d", getpid(), files->profile);
	*APPEND(words, nr) = xasprintf("--binary-scope=%s", code->object);
	*APPEND(words, nr) =
		xasprintf("--fixed-line=%s:%d", plain_end(code->source.file), code->source.line);
	*APPEND(words, nr) = xstrdup("---");
	while (*command)
		*APPEND(words, nr) = xstrdup(*command++);
	APPEND(words, nr);
	return words;
}

static int explain_log(const char *log, const struct code *code, int status, struct error *err)
{
	if (strstr(log, "perf event") || strstr(log, "perf_event")) {
		fail(err, EPERM, "coz may not sample the program");
		return remedy(err, "Run as root, or with kernel.perf_event_paranoid at 2 or less.");
	}
	if (strstr(log, "format_error") || strstr(log, "DWARF format error") ||
	    strstr(log, "Unable to locate debug information")) {
		fail(err, ENOENT, "coz cannot read the debug information of %.300s", code->object);
		return remedy(err, COZ_REBUILD);
	}
	if (strstr(log, "Fixed line") && strstr(log, "Including lines from"))
		return fail(err, ENOENT, "coz finds no instructions for this line");
	if (strstr(log, "Fixed line")) {
		fail(err, ENOENT, "the command does not load %.300s when it starts", code->object);
		return remedy(
			err, "Name the program itself, not a script or a wrapper such as taskset.");
	}
	fail(err, ECHILD, "under coz, the command failed with status %d",
	     WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	return remedy(
		err,
		"It must be able to run several times. To see its output: coz run --- COMMAND");
}

static int explain_failure(int log, const struct code *code, int status, struct error *err)
{
	AUTO_FREE char *text = xcalloc(LOG_BYTES + 1, 1);

	if (pread(log, text, LOG_BYTES, 0) < 0)
		text[0] = '\0';
	explain_log(text, code, status, err);
	return -1;
}

static void add_usage(const struct usage *usage, void *context)
{
	struct coz_run *run = context;

	run->running += usage->running * usage->seconds;
	run->queued += fmax(usage->queued, 0) * usage->seconds;
}

/* Returns the wait status, or -1. */
static int run_until(char **words, int log, uint64_t deadline, struct coz_run *run,
		     struct error *err)
{
	struct workload *workload = hold_logged(words, log, err);
	struct source_spec spec = { .data = SOURCE_USAGE };
	struct source *usage = NULL;
	int status = -1;

	if (workload) {
		spec.target = *workload_target(workload);
		usage = source_open(&spec, err);
	}
	if (usage && !source_run(&usage, 1, workload, clock_until(deadline),
				 &(struct sink){ .usage = add_usage, .context = run }, err)) {
		run->starts++;
		run->interrupted = workload_state(workload) == WAKE_INTERRUPTED;
		status = workload_finish(workload, true);
	}
	source_close(usage);
	workload_close(workload);
	return status;
}

static int run_once(char **command, const struct code *code, const struct files *files,
		    uint64_t deadline, struct coz_run *run, struct error *err)
{
	char **words = coz_command(command, code, files), *profile;
	int status = run_until(words, files->log, deadline, run, err);

	for (char **word = words; *word; word++)
		free(*word);
	free(words);
	if (status < 0)
		return -1;
	if (status && !run->interrupted)
		return explain_failure(files->log, code, status, err);
	profile = statfile_reread(files->profile);
	experiments_parse(&run->experiments, profile);
	free(profile);
	return 0;
}

/* The log is on disk, since a program may print any amount. */
static int run_with_files(char **command, const struct code *code, uint64_t deadline,
			  struct coz_run *run, struct error *err)
{
	FILE *log = tmpfile();
	struct files files = { log ? fileno(log) : -1, memfd_create("coz", MFD_CLOEXEC) };
	int result;

	if (files.log < 0 || files.profile < 0)
		result = fail(err, EIO, "cannot make a temporary file: %s", strerror(errno));
	else
		result = run_once(command, code, &files, deadline, run, err);
	if (log)
		fclose(log);
	if (files.profile >= 0)
		close(files.profile);
	return result;
}

int coz_experiment(char **command, const struct code *code, uint64_t ns, struct coz_run *run,
		   struct error *err)
{
	uint64_t deadline = clock_now() + ns;

	do {
		if (run_with_files(command, code, deadline, run, err))
			return -1;
	} while (run->experiments.nr && !run->interrupted &&
		 clock_now() + SHORTEST_RUN_NS < deadline);
	return 0;
}
