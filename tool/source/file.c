// SPDX-License-Identifier: GPL-2.0
/* Tells the kinds of file apart by their first bytes, and hands each to its reader. */
#include "source/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "source/common/key_filter.h"
#include "source/perfstat/perfstat.h"
#include "source/recording/reader.h"
#include "util/alloc.h"
#include "util/parse.h"

#define HEAD_SIZE 8
#define MIN_GHZ 0.1
#define MAX_GHZ 10

int file_option(struct file_options *options, int option, const char *value, struct error *err)
{
	static const char *const switches[] = { "off", "on", NULL };
	double ghz;
	char *end;
	int on;

	switch (option) {
	case FILE_OPTION_MODEL:
		options->model = value;
		return 0;
	case FILE_OPTION_SMT:
		on = parse_choice("--smt", value, switches, err);
		options->smt = on > 0 ? SMT_ON : SMT_OFF;
		return on < 0 ? -1 : 0;
	case FILE_OPTION_TSC:
		ghz = strtod(value, &end);
		if (*end || !(ghz >= MIN_GHZ && ghz <= MAX_GHZ))
			return fail_usage(err,
					  "--tsc-ghz wants a frequency such as 2.5, not '%.100s'",
					  value);
		options->tsc_hz = ghz * 1e9;
		return 0;
	default:
		return -1;
	}
}

static int refuse_other_kinds(const char *name, const char *head, size_t size, struct error *err)
{
	static const struct {
		const char *magic, *what, *remedy;
	} kinds[] = {
		{ "PERFILE2", "perf's binary data",
		  "If 'perf stat record' wrote it, 'perf stat report 2>FILE' turns it into text." },
		{ "\x1f\x8b", "compressed", "Unpack it: zcat FILE | tmactl report -" },
		{ "\x54\x2a\x4d\x18\x24", "a recording in a pipe", "Save it to a file first." },
		{ "PK\x03\x04", "an archive or a spreadsheet", "Unpack it, or save it as CSV." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!memmem(head, size < strlen(kinds[i].magic) ? 0 : strlen(kinds[i].magic),
			    kinds[i].magic, strlen(kinds[i].magic)))
			continue;
		fail(err, EINVAL, "%s is %s, not the output of perf stat", name, kinds[i].what);
		return remedy(err, "%s", kinds[i].remedy);
	}
	return 0;
}

static int read_stream(FILE *in, const char *name, const struct file_options *options,
		       struct saved *saved, struct error *err)
{
	char head[HEAD_SIZE], *text;
	size_t size = fread(head, 1, sizeof(head), in);
	int result;

	if (refuse_other_kinds(name, head, size, err))
		return -1;
	if (options->when.at || options->when.last_ns || key_filter_is_set(&options->filter))
		return fail_usage(
			err, "--at, --last, -p and --cgroup need a recording, and %.300s is none",
			name);
	text = perfstat_load(in, head, &size, name, err);
	if (!text)
		return -1;
	result = perfstat_read(text, size, name, options, saved, err);
	free(text);
	return result;
}

static int read_recording(const char *path, const struct file_options *options, struct saved *saved,
			  struct error *err)
{
	struct window_query query = { path,	      options->when,
				      options->keys,  options->filter,
				      options->visit, options->context };

	if (window_sum_read(&saved->window, &query, err)) {
		window_sum_free(&saved->window);
		return -1;
	}
	saved->reading = saved->window.sum.reading;
	if (options->model || options->smt || options->tsc_hz)
		notice("a recording describes its own CPU, so --model, --smt and --tsc-ghz do not "
		       "apply to it");
	return 0;
}

int file_read(const char *path, const struct file_options *options, struct saved *saved,
	      struct error *err)
{
	FILE *in;
	int result;

	*saved = (struct saved){ 0 };
	if (!path || recording_probe(path))
		return read_recording(path, options, saved, err);
	if (!strcmp(path, "-"))
		return read_stream(stdin, "standard input", options, saved, err);
	in = fopen(path, "re");
	if (!in)
		return fail(err, errno, "cannot open %.300s: %s", path, strerror(errno));
	result = read_stream(in, path, options, saved, err);
	fclose(in);
	return result;
}

const struct window_sum *saved_window(const struct saved *saved)
{
	return saved->window.sum.nr_added ? &saved->window : NULL;
}

void saved_free(struct saved *saved)
{
	for (int i = 0; !saved_window(saved) && i < saved->reading.nr_parts; i++) {
		model_free(saved->reading.part[i].model);
		counts_free(&saved->reading.part[i]);
	}
	window_sum_free(&saved->window);
	*saved = (struct saved){ 0 };
}
