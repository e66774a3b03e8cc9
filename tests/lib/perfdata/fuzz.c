// SPDX-License-Identifier: GPL-2.0
/* libFuzzer's way in: "lines", "profile" and "latency" on its bytes, as far as their output. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/latency/latency.h"
#include "analysis/lines/lines.h"
#include "analysis/profile/profile.h"
#include "render/render.h"
#include "source/source.h"

#define MEMORY ((size_t)4 << 20)

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void try_lines(const char *path, FILE *out)
{
	struct lines_request request = { FOREVER, MEMORY, .worth_watching = LINES_NEVER_WATCH };
	struct lines lines;

	if (lines_read(path, &(struct target){ 0 }, &request, &lines, IGNORE_ERROR))
		return;
	render_lines_text(out, &lines, true, false);
	render_lines_json(out, &lines);
	lines_free(&lines);
}

static void try_profile(const char *path, const char *node, FILE *out)
{
	struct profile_request request = { node, .ns = FOREVER, .memory = MEMORY, .annotate = 1,
					   .stacks = true };
	struct profile profile;

	if (profile_read(path, &(struct target){ 0 }, &request, &profile, IGNORE_ERROR))
		return;
	render_profile_text(out, &profile, true, false);
	render_profile_json(out, &profile);
	profile_free(&profile);
}

static void try_latency(const char *path, FILE *out)
{
	struct latency_request request = { "serve", .top = LATENCY_DEFAULT_TOP };
	struct latency latency;

	if (latency_read(path, &(struct target){ 0 }, &request, &latency, IGNORE_ERROR))
		return;
	render_latency_text(out, &latency, path, false);
	render_latency_json(out, &latency);
	latency_free(&latency);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("perf.data", 0);
	FILE *out = fopen("/dev/null", "we");
	char path[32];

	if (!out || write(fd, bytes, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	try_lines(path, out);
	try_profile(path, size % 2 ? "memory_bound" : NULL, out);
	try_latency(path, out);
	fclose(out);
	close(fd);
	return 0;
}
