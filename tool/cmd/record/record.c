// SPDX-License-Identifier: GPL-2.0
/* tmactl record: keeps history on the disk. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/list.h"
#include "cmd/record/recorder.h"
#include "cmd/request_options.h"
#include "source/recording/directory.h"
#include "util/parse.h"

#define DEFAULT_MAX_SIZE (4ULL << 30)
#define DEFAULT_COOLDOWN_NS (300 * NS_PER_S)
#define MAX_INTERVAL_NS (3600 * NS_PER_S)

static int parse_size(const char *text, uint64_t *size, struct error *err)
{
	static const char units[] = "KMGT";
	char *end;
	double value = strtod(text, &end);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	bool plain = end == text + strspn(text, "0123456789.");

	if (unit) {
		value *= (double)(1ULL << 10 * (unit - units + 1));
		end += 1 + (end[1] == 'i');
	}
	if (!plain || end[*end == 'B'] || !(value >= RECORDING_DIR_MIN_SIZE && value < 0x1p60)) {
		fail_usage(err, "--max-size takes a size of 64K or more, not '%.100s'", text);
		return remedy(err, "Give a number and K, M, G or T, such as 500M.");
	}
	*size = (uint64_t)value;
	return 0;
}

static int parse_interval(const char *text, uint64_t *ns, struct error *err)
{
	if (parse_duration("--interval", text, ns, err))
		return -1;
	if (*ns % NS_PER_S || *ns > MAX_INTERVAL_NS)
		return fail_usage(
			err, "--interval takes whole seconds, from 1s to 1h, not '%.100s'", text);
	return 0;
}

static int add_trigger(struct recorder_options *options, struct error *err)
{
	if (options->nr_triggers == RECORDER_MAX_TRIGGERS)
		return fail_usage(err, "record takes %d triggers at most", RECORDER_MAX_TRIGGERS);
	return trigger_parse(&options->triggers[options->nr_triggers++], optarg, err);
}

static int take_option(struct recorder_options *options, int option, struct error *err)
{
	struct source_spec *spec = &options->spec;

	switch (option) {
	case 'd':
		options->directory = optarg;
		return 0;
	case 'o':
		options->file = optarg;
		return 0;
	case 's':
		return parse_size(optarg, &options->max_size, err);
	case 'i':
		return parse_interval(optarg, &options->interval_ns, err);
	case 'F':
		return parse_duration("--for", optarg, &spec->for_ns, err);
	case 't':
		return add_trigger(options, err);
	case 'q':
		return parse_duration("--cooldown", optarg, &options->cooldown_ns, err);
	case 'c':
		return collector_parse(optarg, &spec->collector, err);
	case 'C':
		options->planned = true;
		return parse_cpus(optarg, &spec->target.cpus, err);
	default:
		options->planned = true;
		return request_option(&options->request, option, optarg, err);
	}
}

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

static int run(int argc, char **argv, struct error *err)
{
	static const struct option longs[] = {
		{ "dir", required_argument, NULL, 'd' },
		{ "output", required_argument, NULL, 'o' },
		{ "max-size", required_argument, NULL, 's' },
		{ "interval", required_argument, NULL, 'i' },
		{ "for", required_argument, NULL, 'F' },
		{ "trigger", required_argument, NULL, 't' },
		{ "cooldown", required_argument, NULL, 'q' },
		{ "collector", required_argument, NULL, 'c' },
		{ "cpus", required_argument, NULL, 'C' },
		KEY_OPTIONS,
		REQUEST_OPTIONS,
		{ 0 },
	};
	struct recorder_options options = { .interval_ns = NS_PER_S,
					    .cooldown_ns = DEFAULT_COOLDOWN_NS };
	int option;

	while ((option = next_option(argc, argv, "o:C:", longs, err)) != OPTIONS_END)
		if (take_option(&options, option, err))
			return -1;
	if (limit_operands(argc, argv, 0, err) || settle_destination(&options, err))
		return -1;
	if (options.request.keys && !options.request.by)
		return fail_usage(err, "--keys needs --by cgroup or --by process");
	return recorder_run(&options, err);
}

const struct command cmd_record = {
	.name = "record",
	.summary = "Keep history on the disk, for 'report --at'",
	.help = "Usage: tmactl record [OPTION]...\n"
		"Saves each second's counts until it is interrupted. To have that from boot on:\n"
		"systemctl enable --now tmactl-record\n"
		"\n"
		"  --dir DIR         rotating files there (default: " RECORDING_DIR_DEFAULT ")\n"
		"  --max-size SIZE   for all of them; the oldest go first (default: 4G)\n"
		"  -o, --output FILE one new file instead\n"
		"  --interval TIME   coarser than 1s, to keep more in the same room\n"
		"  --for TIME        stop after that long\n"
		"  --trigger 'NODE>PERCENT for TIME'\n"
		"                    then save what 'tmactl why' finds; may be repeated\n"
		"  --cooldown TIME   from one such investigation to the next (default: 5m)\n"
		"  --collector auto|module|perf\n"
		"\n"
		"If no collection is running, it starts one for as long as it records, with:\n"
		"  -C, --cpus LIST   like 0-15 or 0,2,8-11 (default: all but isolated CPUs)\n" REQUEST_HELP
			KEY_HELP,
	.run = run,
};
