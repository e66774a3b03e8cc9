// SPDX-License-Identifier: GPL-2.0
/* Names, CPU lists and times, as a reader wants them. */
#include "render/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/escape.h"
#include "util/names.h"

#define MAX_LIST 24
#define DOTS 3
#define POD_SUFFIX 5 /* the random part of the name of a replica */
#define LEAST_POD (6 + DOTS + POD_SUFFIX)

enum cut {
	CUT_END,
	CUT_START,
	CUT_MIDDLE
};

static struct cell cut(const char *text, int width, enum cut where)
{
	AUTO_FREE char *plain = escape_ascii(text);
	int length = (int)strlen(plain), kept = MAX(MIN(width, CELL_WIDTH) - DOTS, 0);
	int tail = where == CUT_END ? 0 : where == CUT_START ? kept : kept / 2;
	struct cell cell;

	if (length <= kept + DOTS)
		snprintf(cell.text, sizeof(cell.text), "%s", plain);
	else
		snprintf(cell.text, sizeof(cell.text), "%.*s...%s",
			 where == CUT_MIDDLE ? tail : kept - tail, plain, plain + length - tail);
	return cell;
}

struct cell cell_format(const char *format, ...)
{
	struct cell cell;
	va_list args;

	va_start(args, format);
	if (vsnprintf(cell.text, sizeof(cell.text), format, args) > CELL_WIDTH)
		memset(cell.text + CELL_WIDTH - DOTS, '.', DOTS);
	va_end(args);
	return cell;
}

struct cell cell_name(const char *text, int width)
{
	return cut(text, width, CUT_END);
}

struct cell cell_path(const char *text, int width)
{
	return cut(text, width, CUT_START);
}

struct cell cell_phrase(const char *text, int width)
{
	return cut(text, width, CUT_MIDDLE);
}

static struct cell cut_pod(const char *pod, int length, int width)
{
	if (length <= width)
		return cell_format("%.*s", length, pod);
	return cell_format("%.*s...%.*s", width - DOTS - POD_SUFFIX, pod, POD_SUFFIX,
			   pod + length - POD_SUFFIX);
}

struct cell cell_key(const struct row *row, int width)
{
	const char *label = row_label(row);
	AUTO_FREE char *plain = escape_ascii(label);
	char *pod = strchr(plain, '/'), *rest;
	int room;

	if ((int)strlen(plain) <= width || !row->names.pod || !pod || width < LEAST_POD + 2 * DOTS)
		return cut(label, width, label[0] == '/' ? CUT_START : CUT_MIDDLE);
	rest = strchrnul(++pod, '/');
	room = MIN((int)(rest - pod), MAX(width - (int)strlen(rest), LEAST_POD));
	return cell_format("%s%.1s%s", cut_pod(pod, (int)(rest - pod), room).text, rest,
			   *rest ? cell_phrase(rest + 1, width - room - 1).text : "");
}

struct cell cell_traffic(double gb_per_second)
{
	if (!(gb_per_second >= 0))
		return cell_format("-");
	if (gb_per_second >= 9999.5)
		return cell_format("high");
	return cell_format("%.*f", (gb_per_second < 9.995) + (gb_per_second < 99.95),
			   gb_per_second);
}

struct cell cell_function(const struct code *code, int width)
{
	AUTO_FREE char *text = NULL;

	if (code->function)
		return cell_name(code->function, width);
	text = xasprintf("%s+0x%" PRIx64, names_base(code->object), code->address);
	return cell_path(text, width);
}

struct cell cell_source(const struct source_line *source, int width)
{
	struct cell line = cell_format(":%d", source->line);

	if (!source->file)
		return (struct cell){ "" };
	return cell_format("%s%s",
			   cell_name(names_base(source->file), width - (int)strlen(line.text)).text,
			   line.text);
}

struct cell cell_count(double count, bool fine)
{
	static const char *const prefixes[] = { "", " k", " M", " G", " T", " P", " E" };
	size_t step = 0;

	for (; count >= (fine ? 999.95 : 999.5) && step + 1 < ARRAY_SIZE(prefixes); step++)
		count /= 1000;
	return fine ? cell_format("%.4g%s", count, prefixes[step]) :
		      cell_format("%.*f%s", step && count < 99.95, count, prefixes[step]);
}

struct cell cell_duration(double seconds)
{
	double minutes = round(seconds / 60);

	if (seconds < 0.9995)
		return cell_format("%.*f ms", seconds < 0.01, seconds * 1000);
	if (seconds < 600)
		return cell_format("%.*f s", seconds < 100, seconds);
	if (minutes < 120)
		return cell_format("%.0f min", minutes);
	return cell_format("%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
}

struct cell cell_elapsed(double seconds)
{
	if (seconds >= 9999.5)
		return cell_format("%.0f s", seconds);
	return seconds < 0.99995 ? cell_format("%.4g ms", seconds * 1000) :
				   cell_format("%#.4g s", seconds);
}

struct cell cell_nanoseconds(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; ns >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	return cell_format("%.*f %s", unit ? (ns < 99.95) + (ns < 9.995) : 0, ns, units[unit]);
}

/* Many two-socket servers deal their CPU numbers out to the sockets in turn. */
static bool is_every_other(const struct cpuset *cpus, int *last)
{
	*last = cpuset_next(cpus, 0) - 2;
	cpuset_for_each(cpu, cpus) {
		if (cpu != *last + 2)
			return false;
		*last = cpu;
	}
	return true;
}

struct cell cell_cpus(const struct cpuset *cpus)
{
	int nr = cpuset_count(cpus), first = cpuset_next(cpus, 0), last;
	AUTO_FREE char *list = cpuset_format(cpus);

	if (strlen(list) <= MAX_LIST)
		return cell_format("CPU%s %s", plural(nr), list);
	if (is_every_other(cpus, &last))
		return cell_format("%s CPUs %d-%d", first % 2 ? "odd" : "even", first, last);
	*(char *)memrchr(list, ',', MAX_LIST - strlen(",...)")) = '\0';
	return cell_format("%d CPUs (%s,...)", nr, list);
}

static int socket_of(const struct counts *counts, int cpu)
{
	return cpu >= 0 && cpu < counts->nr_places ? counts->places[cpu].socket : -1;
}

/* The socket among several of which @cpus are all that were measured, or -1. */
static int whole_socket(const struct breakdown *breakdown, const struct cpuset *cpus)
{
	int socket = socket_of(breakdown->counts, cpuset_next(cpus, 0));
	bool others = false;

	cpuset_for_each(cpu, &breakdown->whole->cpus) {
		bool inside = socket_of(breakdown->counts, cpu) == socket;

		if (inside != cpuset_has(cpus, cpu))
			return -1;
		others |= !inside;
	}
	return others ? socket : -1;
}

struct cell cell_place(const struct breakdown *breakdown, const struct cpuset *cpus)
{
	int socket = whole_socket(breakdown, cpus);

	return socket < 0 ? cell_cpus(cpus) :
			    cell_format("socket %d (%s)", socket, cell_cpus(cpus).text);
}

struct cell cell_subject(const struct breakdown *breakdown, const struct cpuset *cpus,
			 const char *aside)
{
	bool one = cpuset_count(cpus) == 1 || whole_socket(breakdown, cpus) >= 0;
	struct cell place = cell_place(breakdown, cpus);

	return cell_format("%c%s%s %s", toupper(place.text[0]), place.text + 1, aside,
			   one ? "is" : "are");
}

const char *words_model(const struct breakdown *parts, size_t nr_parts)
{
	for (size_t i = 0; i < nr_parts; i++)
		if (strcmp(parts[i].model->pmu, "cpu_atom") != 0)
			return parts[i].model->name;
	return parts->model->name;
}

const char *words_verdict(enum verdict_kind kind)
{
	static const char *const names[] = {
		[VERDICT_BOTTLENECK] = "bottleneck",	  [VERDICT_BALANCED] = "balanced",
		[VERDICT_NO_MODEL] = "no_model",	  [VERDICT_IDLE] = "idle",
		[VERDICT_TOO_LITTLE] = "too_little_data", [VERDICT_IMPLAUSIBLE] = "implausible",
		[VERDICT_NO_DATA] = "too_little_data",
	};

	return names[kind];
}

const char *const grade_names[] = { "ok", "note", "skipped", "warning", "failed" };

struct cell cell_target(const struct target *target, const char *process)
{
	if (target->pid)
		return cell_format("Process %d (%s)", target->pid,
				   cell_phrase(process ?: "?", 24).text);
	if (target->cgroup)
		return cell_format("Cgroup %s", cell_phrase(target->cgroup_name, 64).text);
	return cpuset_count(&target->cpus) ? cell_cpus(&target->cpus) :
					     cell_format("Whole machine");
}
