// SPDX-License-Identifier: GPL-2.0
/* Loads and attaches the programs, and reads the waits' maps. */
#include "source/waits/probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "source/common/kernel_types.h"
#include "util/alloc.h"

#define FEWEST_ENTRIES 24576
#define MOST_ENTRIES 262144
#define ROOM_TO_GROW 2
#define BATCH 512
#define READ_SIZE (64 << 10)
#define ANY_CPU (-1)

extern const char probes_object[] __attribute__((visibility("hidden")));
extern const char probes_object_end[] __attribute__((visibility("hidden")));
/* clang-format off */
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	".globl probes_object, probes_object_end\n"
	".hidden probes_object, probes_object_end\n"
	"probes_object:\n"
	".incbin \"" BPF_OBJECT "\"\n"
	"probes_object_end:\n"
	".popsection");
/* clang-format on */

static const char *const totals_names[] = { "totals_0", "totals_1" };

static struct bpf_map *map_named(const struct probes *probes, const char *name)
{
	return bpf_object__find_map_by_name(probes->object, name);
}

int probes_map(const struct probes *probes, const char *name)
{
	return bpf_map__fd(map_named(probes, name));
}

struct bpf_program *probes_program(const struct probes *probes, const char *name)
{
	return bpf_object__find_program_by_name(probes->object, name);
}

static int refuse(const char *what, int code, struct error *err)
{
	if (code == EPERM || (code == EACCES && geteuid())) {
		fail(err, EACCES, "tracing waits with BPF is not permitted");
		return remedy(
			err,
			"Run it as root, or with CAP_BPF and CAP_PERFMON. Anyone can look at a process of their\nown with -p PID or -- COMMAND.");
	}
	fail(err, ENOTSUP, "the kernel refused to %s the BPF programs: %s", what, strerror(code));
	return remedy(
		err,
		"They need Linux 5.10 or later, with BTF (CONFIG_DEBUG_INFO_BTF) and without lockdown for\nconfidentiality. 'waits -p PID' and 'waits -- COMMAND' work without them. LIBBPF_DEBUG=1 shows the\ndetails.");
}

/* Without the timing, its maps need only exist. */
static void size_maps(struct probes *probes, size_t entries, bool with_timing)
{
	const struct {
		const char *name;
		size_t entries;
	} sizes[] = {
		{ "threads", entries / 2 },
		{ totals_names[0], entries },
		{ totals_names[1], entries },
		{ "cpu_runs", probes->nr_cpus },
		{ "timed_threads", with_timing ? entries / 2 : 1 },
		{ "counters", with_timing ? (size_t)probes->nr_cpus * CALL_EVENTS : 1 },
		{ "ended_calls", with_timing ? CALL_RING_SIZE : (size_t)getpagesize() },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		bpf_map__set_max_entries(map_named(probes, sizes[i].name), sizes[i].entries);
}

/* Some releases of Linux 6.12 lack the helper, and libbpf's own probe does not notice. */
static bool kernel_reads_times(void)
{
	int map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, sizeof(int), sizeof(int), 1,
				 NULL);
	const int size = sizeof(struct bpf_perf_event_value);
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, map },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_3, BPF_REG_10, 0, 0 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_3, 0, 0, -size },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_4, 0, 0, size },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_perf_event_read_value },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	int program = map < 0 ? -1 :
				bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code,
					      ARRAY_SIZE(code), NULL);

	if (program >= 0)
		close(program);
	if (map >= 0)
		close(map);
	return program >= 0;
}

int probes_load(struct probes *probes, size_t nr_threads, bool with_timing, struct error *err)
{
	size_t entries = MIN(MAX(ROOM_TO_GROW * nr_threads, FEWEST_ENTRIES), MOST_ENTRIES);
	struct bpf_program *program;
	int types, code;
	void *control;

	if (!getenv("LIBBPF_DEBUG"))
		libbpf_set_print(NULL);
	probes->object =
		kernel_types_open_object(probes_object, probes_object_end - probes_object, &types);
	if (!probes->object)
		return refuse("open", errno, err);
	probes->nr_cpus = libbpf_num_possible_cpus();
	size_maps(probes, entries, with_timing);
	probes->reads_times = with_timing && kernel_reads_times();
	bpf_map__set_initial_value(map_named(probes, ".rodata.timing"),
				   &(uint32_t){ probes->reads_times }, sizeof(uint32_t));
	bpf_object__for_each_program(program, probes->object)
		bpf_program__set_autoload(program, with_timing || bpf_program__autoload(program));
	code = bpf_object__load(probes->object) ? errno : 0;
	if (types >= 0)
		close(types);
	if (code)
		return refuse("load", code, err);
	control = mmap(NULL, sizeof(*probes->control), PROT_READ | PROT_WRITE, MAP_SHARED,
		       probes_map(probes, ".bss"), 0);
	if (control == MAP_FAILED)
		return refuse("share memory with", errno, err);
	probes->control = control;
	return 0;
}

/* Returns 0 or a negative errno. */
static int run_program(const struct probes *probes, const char *name, int cpu, uint64_t argument)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &argument,
		    .ctx_size_in = sizeof(argument),
		    .flags = cpu == ANY_CPU ? 0 : BPF_F_TEST_RUN_ON_CPU,
		    .cpu = cpu == ANY_CPU ? 0 : cpu);

	return bpf_prog_test_run_opts(bpf_program__fd(probes_program(probes, name)), &options);
}

static bool keep(struct probes *probes, struct bpf_link *link)
{
	if (link)
		*APPEND(probes->links, probes->nr_links) = link;
	return link;
}

static bool attach(struct probes *probes, const char *name)
{
	return keep(probes, bpf_program__attach(probes_program(probes, name)));
}

bool probes_attach_to(struct probes *probes, const char *name, const char *tracepoint)
{
	return keep(probes,
		    bpf_program__attach_raw_tracepoint(probes_program(probes, name), tracepoint));
}

static bool connect_output(const struct probes *probes, const char *name, const struct evsel *evsel)
{
	for (const struct evsel_fd *at = evsel->fds; at < evsel->fds + evsel->nr_fds; at++)
		if (bpf_map_update_elem(probes_map(probes, name), &at->cpu, &at->fd, 0))
			return false;
	return true;
}

int probes_attach(struct probes *probes, const struct evsel *events, const struct evsel *stacks,
		  struct error *err)
{
	if (run_program(probes, "meet_tool", ANY_CPU, 0))
		return refuse("run", errno, err);
	if (!connect_output(probes, "events", events) ||
	    !connect_output(probes, "stacks", stacks) || !attach(probes, "on_fork") ||
	    !attach(probes, "on_switch") || !attach(probes, "on_waking") ||
	    !attach(probes, "snapshot"))
		return refuse("attach", errno, err);
	probes->iterator = probes->links[probes->nr_links - 1];
	if (!attach(probes, "on_queue_and_bio"))
		attach(probes, "on_bio");
	/* The end first, or a wait could be left open. */
	probes->kernel_locks =
		attach(probes, "on_contention_end") && attach(probes, "on_contention");
	return 0;
}

void probes_close(struct probes *probes)
{
	while (probes->nr_links)
		bpf_link__destroy(probes->links[--probes->nr_links]);
	free(probes->links);
	if (probes->control)
		munmap(probes->control, sizeof(*probes->control));
	bpf_object__close(probes->object);
	*probes = (struct probes){ 0 };
}

int probes_iterate(const struct probes *probes, struct pass *pass, struct error *err)
{
	int fd = bpf_iter_create(bpf_link__fd(probes->iterator));
	ssize_t got;

	if (fd < 0)
		return refuse("run", errno, err);
	pass->size = 0;
	/* The kernel says EAGAIN after many threads for which nothing was written. */
	do {
		if (pass->room < pass->size + READ_SIZE) {
			pass->room = 2 * pass->size + READ_SIZE;
			pass->bytes = xreallocarray(pass->bytes, pass->room, 1);
		}
		got = read(fd, pass->bytes + pass->size, pass->room - pass->size);
		pass->size += MAX(got, 0);
	} while (got > 0 || (got < 0 && errno == EAGAIN));
	if (got < 0)
		refuse("run", errno, err);
	close(fd);
	return got < 0 ? -1 : 0;
}

void probes_take_totals(const struct probes *probes, unsigned int side,
			void (*take)(const struct wait_total *total, void *context), void *context)
{
	AUTO_FREE struct total_key *keys = xcalloc(BATCH, sizeof(*keys));
	AUTO_FREE struct wait_total *totals = xcalloc(BATCH, sizeof(*totals));
	int fd = probes_map(probes, totals_names[side]), code = 0;
	uint32_t bucket;

	for (void *from = NULL; !code; from = &bucket) {
		uint32_t nr = BATCH;

		code = bpf_map_lookup_and_delete_batch(fd, from, &bucket, keys, totals, &nr, NULL);
		for (uint32_t i = 0; i < nr && (!code || code == -ENOENT); i++)
			take(&totals[i], context);
	}
}

struct run_delay probes_worst_delay(const struct probes *probes)
{
	struct run_delay worst = { 0 };
	struct cpu_runs runs;

	for (int cpu = 0; cpu < probes->nr_cpus; cpu++)
		if (!bpf_map_lookup_elem(probes_map(probes, "cpu_runs"), &cpu, &runs) &&
		    runs.worst.ns > worst.ns)
			worst = runs.worst;
	return worst;
}

void probes_sample_holder(const struct probes *probes, int cpu, pid_t tid)
{
	run_program(probes, "sample_holder", cpu, tid);
}

void probes_name_lock(const struct probes *probes, uint64_t address)
{
	if (run_program(probes, "name_lock", ANY_CPU, address))
		probes->control->lock_home = HOME_UNKNOWN;
}
