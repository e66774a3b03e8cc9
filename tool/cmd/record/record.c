// SPDX-License-Identifier: GPL-2.0
/* tmactl record: keeps history on the disk. */
#include <sys/stat.h>

#include "cmd/list.h"
#include "cmd/record/recorder.h"
#include "source/recording/directory.h"

#define DEFAULT_MAX_SIZE (4ULL << 30)
#define DEFAULT_COOLDOWN_NS (300 * NS_PER_S)
#define MAX_INTERVAL_NS (3600 * NS_PER_S)

static int settle_destination(struct recorder_options *options, struct error *err)
{
	struct stat status;

	if (options->file && options->directory)
		return fail_usage(err, "record writes to -o FILE or to --dir DIR, not to both");
	if (options->file && !stat(options->file, &status) && S_ISDIR(status.st_mode)) {
		options->directory = options->file;
		options->file = NULL;
	}
	if (options->file && options->max_size) {
		fail_usage(err, "--max-size needs a directory, whose oldest files can go");
		return remedy(err, "Use --dir DIR in place of -o FILE.");
	}
	options->directory = options->directory ?: RECORDING_DIR_DEFAULT;
	options->max_size = options->max_size ?: DEFAULT_MAX_SIZE;
	return 0;
}

static int run(const struct options *options, struct error *err)
{
	struct recorder_options recorder = {
		.spec = { .target.cpus = options->target.cpus,
			  .collector = options->collector,
			  .for_ns = options->target.for_ns },
		.request = options->request,
		.planned = options_have_plan(options),
		.file = options->output,
		.directory = options->dir,
		.max_size = options->max_size,
		.interval_ns = options->interval_ns ?: NS_PER_S,
		.cooldown_ns = options->cooldown_ns ?: DEFAULT_COOLDOWN_NS,
	};

	if (recorder.interval_ns % NS_PER_S || recorder.interval_ns > MAX_INTERVAL_NS)
		return fail_usage(err, "--interval takes whole seconds, from 1s to 1h");
	if (options->triggers.nr > RECORDER_MAX_TRIGGERS)
		return fail_usage(err, "record takes %d triggers at most", RECORDER_MAX_TRIGGERS);
	for (size_t i = 0; i < options->triggers.nr; i++)
		if (trigger_parse(&recorder.triggers[recorder.nr_triggers++],
				  options->triggers.at[i], err))
			return -1;
	return settle_destination(&recorder, err) ?: recorder_run(&recorder, err);
}

const struct command cmd_record = {
	.name = "record",
	.summary = "Keep history on the disk, for 'report --at'",
	.usage = "record [OPTION]...\n"
		 "Saves each second's counts until it is interrupted. To have that from boot on:\n"
		 "systemctl enable --now tmactl-record\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(DIR, "rotating files there (default: " RECORDING_DIR_DEFAULT ")"),
		USE(MAX_SIZE, "for all of them; old ones are rolled up (default: 4G)"),
		USE(OUTPUT, "one new file instead"),
		USE(INTERVAL, "coarser than 1s, to keep more in the same room"), USE(FOR),
		USE(TRIGGER, "then save what 'tmactl why' finds; may be repeated"),
		USE(COOLDOWN, "from one such investigation to the next (default: 5m)"),
		USE(COLLECTOR),
		USE(HEADING, "If no collection is running, it starts one for as long as it "
		    "records, with:"),
		USE(CPUS), COUNTING_OPTIONS, USE(BY), USE(KEYS)),
	/* clang-format on */
	.run = run,
};
