// SPDX-License-Identifier: GPL-2.0
/* Reads and writes the file, which says what host it is of. */
#include "analysis/roofline/bus_ceilings.h"

#include <math.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "os/host.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/json.h"

#define FILE_NAME "memory-ceilings.json"
/* Each kernel keeps a little more or less for itself, but far less than a module of memory. */
#define SAME_MEMORY 0.01

const struct bus_ceiling *bus_ceiling_find(const struct bus_ceilings *ceilings, int socket)
{
	for (int i = 0; i < ceilings->nr; i++)
		if (ceilings->at[i].socket == socket)
			return &ceilings->at[i];
	return NULL;
}

static json_t *describe_host(void)
{
	struct sysinfo system = { 0 };
	struct host host = { 0 };

	host_identify(&host);
	sysinfo(&system);
	return json_pack("{s:o, s:I}", "cpu", json_of_text(host.identity), "memory_bytes",
			 (json_int_t)system.totalram * system.mem_unit);
}

static double number_in(const json_t *object, const char *key)
{
	double number = json_number_value(json_object_get(object, key));

	return number > 0 ? number : NAN;
}

static bool is_of_this_host(const json_t *kept)
{
	json_t *host = describe_host();
	bool same = json_equal(json_object_get(kept, "cpu"), json_object_get(host, "cpu")) &&
		    fabs(number_in(kept, "memory_bytes") / number_in(host, "memory_bytes") - 1) <
			    SAME_MEMORY;

	json_decref(host);
	return same;
}

struct bus_ceilings bus_ceilings_load(const char *directory)
{
	AUTO_FREE char *path = xasprintf("%s/" FILE_NAME, directory);
	json_t *kept = json_load_file(path, 0, NULL), *entry;
	json_t *sockets = kept && is_of_this_host(kept) ? json_object_get(kept, "sockets") : NULL;
	struct bus_ceilings ceilings = { 0 };
	size_t index;

	json_array_foreach(sockets, index, entry) {
		struct bus_ceiling one = {
			.rate = number_in(entry, "bytes_per_second"),
			.channel_rate = number_in(entry, "channel_bytes_per_second"),
		};

		if (!json_unpack(entry, "{s:i}", "socket", &one.socket) && !isnan(one.rate) &&
		    ceilings.nr < TRAFFIC_MAX_SOCKETS)
			ceilings.at[ceilings.nr++] = one;
	}
	json_decref(kept);
	return ceilings;
}

static void append_ceiling(json_t *sockets, const struct bus_ceiling *ceiling)
{
	json_array_append_new(sockets, json_pack("{s:i, s:o, s:o}", "socket", ceiling->socket,
						 "bytes_per_second", json_of_number(ceiling->rate),
						 "channel_bytes_per_second",
						 json_of_number(ceiling->channel_rate)));
}

json_t *bus_ceilings_json(const struct bus_ceilings *ceilings)
{
	json_t *sockets = json_array();

	for (int i = 0; i < ceilings->nr; i++)
		append_ceiling(sockets, &ceilings->at[i]);
	return sockets;
}

int bus_ceilings_keep(const char *directory, const struct bus_ceilings *ceilings, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/" FILE_NAME, directory);
	struct bus_ceilings before = bus_ceilings_load(directory);
	int folder = file_open_directory(directory, 0755, err);
	struct atomic_file text_file;
	json_t *kept, *sockets;

	if (folder < 0)
		return fail(err, err->code, "cannot write in %s: %s", directory, err->message);
	close(folder);
	kept = describe_host();
	sockets = bus_ceilings_json(ceilings);
	for (int i = 0; i < before.nr; i++)
		if (!bus_ceiling_find(ceilings, before.at[i].socket))
			append_ceiling(sockets, &before.at[i]);
	json_object_set_new(kept, "sockets", sockets);
	atomic_file_begin(&text_file);
	json_print_report(text_file.out, kept, JSON_INDENT(1));
	return atomic_file_commit(&text_file, path, FILE_REPLACE, err);
}
