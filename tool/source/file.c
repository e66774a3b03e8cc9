// SPDX-License-Identifier: GPL-2.0
/* Tells the kinds of file apart by their first bytes, and hands each to its reader. */
#include "source/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "source/common/snapshot.h"
#include "source/perfstat/perfstat.h"
#include "source/recording/reader.h"
#include "source/timeline.h"
#include "util/alloc.h"

#define HEAD_SIZE 8

static int refuse_other_kinds(const char *name, const char *head, size_t size, struct error *err)
{
	static const struct {
		const char *magic, *what, *remedy;
	} kinds[] = {
		{ "PERFILE2", "perf's binary data",
		  "Its samples are for 'tmactl profile -i FILE' or 'tmactl lines -i FILE'.\n"
		  "If 'perf stat record' wrote it, 'perf stat report 2>TEXT' gives its counts." },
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

static struct source *open_stream(FILE *in, const char *name, const struct source_spec *spec,
				  struct error *err)
{
	char head[HEAD_SIZE], *text;
	size_t size = fread(head, 1, sizeof(head), in);
	struct reading reading;
	int result;

	if (refuse_other_kinds(name, head, size, err))
		return NULL;
	if (spec->when.at || spec->when.last_ns || key_filter_is_set(&spec->filter)) {
		fail_usage(err,
			   "--at, --last, -p and --cgroup need a recording, and %.300s is none",
			   name);
		return NULL;
	}
	text = perfstat_load(in, head, &size, name, err);
	if (!text)
		return NULL;
	result = perfstat_read(text, size, name, &spec->hints, &reading, err);
	free(text);
	return result ? NULL : snapshot_open(&reading);
}

struct source *file_source_open(const struct source_spec *spec, struct error *err)
{
	struct source *source;
	FILE *in;

	if (recording_probe(spec->path)) {
		source = timeline_open(spec, err);
		if (source && (spec->hints.model || spec->hints.smt || spec->hints.tsc_hz))
			notice("a recording describes its own CPU, so --model, --smt and --tsc-ghz do "
			       "not apply to it");
		return source;
	}
	if (!strcmp(spec->path, "-"))
		return open_stream(stdin, "standard input", spec, err);
	in = fopen(spec->path, "re");
	if (!in) {
		fail(err, errno, "cannot open %.300s: %s", spec->path, strerror(errno));
		return NULL;
	}
	source = open_stream(in, spec->path, spec, err);
	fclose(in);
	return source;
}
