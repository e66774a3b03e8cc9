// SPDX-License-Identifier: GPL-2.0
/* Loads the filter's BPF programs, and gives them the events and the first members. */
#include "source/perf/process_filter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "os/process.h"
#include "util/alloc.h"

#define MEMBERS_SIZE ((size_t)MEMBERS_A_PAGE * MEMBER_PAGES)

extern const char filter_object[] __attribute__((visibility("hidden")));
extern const char filter_object_end[] __attribute__((visibility("hidden")));
/* clang-format off */
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	".globl filter_object, filter_object_end\n"
	".hidden filter_object, filter_object_end\n"
	"filter_object:\n"
	".incbin \"" FILTER_OBJECT "\"\n"
	"filter_object_end:\n"
	".popsection");
/* clang-format on */

struct process_filter {
	struct bpf_object *object;
	struct bpf_link *forks, *switches;
	uint32_t events_a_cpu, nr_counts;
	struct process_count *counts; /* by CPU, and then by event */
};

static struct bpf_map *map_named(const struct process_filter *filter, const char *name)
{
	return bpf_object__find_map_by_name(filter->object, name);
}

static struct bpf_program *program_named(const struct process_filter *filter, const char *name)
{
	return bpf_object__find_program_by_name(filter->object, name);
}

static void *share_map(const struct process_filter *filter, const char *name, size_t size)
{
	void *values = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(map_named(filter, name)), 0);

	return values == MAP_FAILED ? NULL : values;
}

/* This and the next four return whether they succeeded, and else set errno. */
static bool load(struct process_filter *filter)
{
	if (!getenv("LIBBPF_DEBUG"))
		libbpf_set_print(NULL);
	filter->object =
		bpf_object__open_mem(filter_object, filter_object_end - filter_object, NULL);
	if (!filter->object ||
	    bpf_map__set_initial_value(map_named(filter, ".rodata"), &filter->events_a_cpu,
				       sizeof(filter->events_a_cpu)) ||
	    bpf_map__set_max_entries(map_named(filter, "events"), filter->nr_counts) ||
	    bpf_map__set_max_entries(map_named(filter, "counts"), filter->nr_counts) ||
	    bpf_object__load(filter->object))
		return false;
	filter->counts = share_map(filter, "counts", filter->nr_counts * sizeof(*filter->counts));
	return filter->counts;
}

static bool add_evlist(const struct process_filter *filter, struct evlist *evlist)
{
	uint32_t index = evlist->where.cpu * filter->events_a_cpu;
	int events = bpf_map__fd(map_named(filter, "events"));

	for (int set = -1; set < evlist->nr_sets; set++) {
		struct group *group = set < 0 ? &evlist->always : &evlist->sets[set];

		group->own = &filter->counts[index];
		for (int i = 0; i < group->nr; i++, index++)
			if (bpf_map_update_elem(events, &index, &group->fd[i], BPF_ANY))
				return false;
	}
	return true;
}

static bool add_members(const struct process_filter *filter, pid_t pid)
{
	uint8_t *members = share_map(filter, "members", MEMBERS_SIZE);
	struct threads threads;

	if (!members)
		return false;
	threads = process_threads(pid, true);
	for (size_t i = 0; i < threads.nr; i++)
		members[threads.at[i].pid % MEMBERS_SIZE] = true;
	free(threads.at);
	munmap(members, MEMBERS_SIZE);
	errno = ESRCH;
	return threads.nr;
}

static bool run_show(const struct process_filter *filter, int cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	return !bpf_prog_test_run_opts(bpf_program__fd(program_named(filter, "show")), &options);
}

static bool start(struct process_filter *filter, pid_t pid, struct evlist *const *evlists,
		  size_t nr)
{
	if (!load(filter) || !add_members(filter, pid))
		return false;
	/* In this order, since only a switch ends a new process's entry. */
	filter->switches = bpf_program__attach(program_named(filter, "on_switch"));
	filter->forks = bpf_program__attach(program_named(filter, "on_fork"));
	if (!filter->switches || !filter->forks)
		return false;
	for (size_t i = 0; i < nr; i++)
		if (!add_evlist(filter, evlists[i]) || !run_show(filter, evlists[i]->where.cpu))
			return false;
	return true;
}

struct process_filter *process_filter_open(pid_t pid, struct evlist *const *evlists, size_t nr,
					   struct error *err)
{
	struct process_filter *filter = xcalloc(1, sizeof(*filter));
	int last_cpu = 0;

	for (size_t i = 0; i < nr; i++) {
		filter->events_a_cpu = MAX(filter->events_a_cpu, evlist_nr_events(evlists[i]));
		last_cpu = MAX(last_cpu, evlists[i]->where.cpu);
	}
	filter->nr_counts = (last_cpu + 1) * filter->events_a_cpu;
	if (start(filter, pid, evlists, nr))
		return filter;
	fail(err, errno, "BPF cannot follow process %d: %s", pid, strerror(errno));
	process_filter_close(filter);
	return NULL;
}

void process_filter_close(struct process_filter *filter)
{
	if (!filter)
		return;
	bpf_link__destroy(filter->switches);
	bpf_link__destroy(filter->forks);
	if (filter->counts)
		munmap(filter->counts, filter->nr_counts * sizeof(*filter->counts));
	bpf_object__close(filter->object);
	free(filter);
}

void process_filter_show(const struct process_filter *filter, int cpu)
{
	run_show(filter, cpu);
}
