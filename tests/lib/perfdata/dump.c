// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the samples of a perf.data's event, or its accesses, as the tool reads them: a line each.
 */
#include <inttypes.h>
#include <stdio.h>

#include "source/source.h"

static void print_access(const struct sample *sample)
{
	static const char *const kinds[NR_SAMPLE_KINDS] = {
		[MEM_LOCAL_HITM] = "peer", [MEM_REMOTE_HITM] = "remote", [MEM_STORE] = "store",
		[MEM_MISS] = "miss",	   [MEM_LOAD] = "hit",		 [MEM_CYCLES] = "other",
	};

	printf("\"kind\": \"%s\", \"missed\": %d, \"other_die\": %d, \"maybe_clean\": %d, "
	       "\"modifies\": %d, \"width\": %d, ",
	       kinds[sample->mem], sample->missed, sample->other_die, sample->maybe_clean,
	       sample->modifies, sample->width);
}

static void print_record(const struct record *record, void *context __attribute__((unused)))
{
	const struct sample *sample = &record->sample;

	if (record->kind != RECORD_SAMPLE)
		return;
	printf("{\"time\": %" PRIu64 ", \"pid\": %d, \"tid\": %d, \"cpu\": %d, \"ip\": %" PRIu64
	       ", \"period\": %" PRIu64 ", \"address\": %" PRIu64 ", \"latency\": %" PRIu64
	       ", \"source\": %" PRIu64 ", ",
	       record->time, record->pid, record->tid, sample->cpu, sample->ip, sample->period,
	       sample->address, sample->latency, sample->data_source);
	print_access(sample);
	printf("\"callers\": [");
	for (int i = 0; i < sample->nr_callers; i++)
		printf("%s%" PRIu64, i ? ", " : "", sample->callers[i]);
	printf("], \"branches\": [");
	for (size_t i = 0; i < sample->nr_branches; i++)
		printf("%s[%llu, %llu]", i ? ", " : "", sample->branches[i].from,
		       sample->branches[i].to);
	printf("]}\n");
}

int main(int argc, char **argv)
{
	struct sample_request request = { argc > 2 ? BASIS_EVENT : BASIS_ACCESSES,
					  .memory = SAMPLE_DEFAULT_MEMORY, .event = argv[2] };
	struct source_spec spec = { SOURCE_SAMPLES, argv[1], .samples = &request };
	struct error err = { 0 };
	struct source *source = argc > 1 ? source_open(&spec, &err) : NULL;
	int result = source ? source_run(&source, 1, NULL, FOREVER,
					 &(struct sink){ .record = print_record }, &err) :
			      -1;

	source_close(source);
	if (result)
		fprintf(stderr, "%s\n", argc > 1 ? err.message : "usage: sample-dump FILE [EVENT]");
	return !!result;
}
