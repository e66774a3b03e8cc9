/* SPDX-License-Identifier: GPL-2.0 */
/* Short pieces of text that the renderers share: names, counts, times and places. */
#ifndef RENDER_WORDS_H
#define RENDER_WORDS_H

#include "os/target.h"
#include "symbols/code.h"
#include "topdown/tree/breakdown.h"
#include "util/strbuf.h"

#define CELL_WIDTH 127

/* Returned by value, to be an argument of printf(). What is cut to fit always shows "...". */
struct cell {
	char text[CELL_WIDTH + 1];
};

struct cell cell_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Other people's text, escaped, and cut to @width columns: at its end, or for a path its start. */
struct cell cell_name(const char *text, int width);
struct cell cell_path(const char *text, int width);
/* In a sentence it is the middle that goes, since paths and C++ names differ at their ends. */
struct cell cell_phrase(const char *text, int width);
/* A row's label. A pod's loses its namespace first, and then the middle of its own name. */
struct cell cell_key(const struct row *row, int width);
/* GB/s in four columns at most, without the unit; "-" for NaN. */
struct cell cell_traffic(double gb_per_second);
/* The function, or else "object+0x1f30". */
struct cell cell_function(const struct code *code, int width);
/* "file.c:12", or nothing. */
struct cell cell_source(const struct source_line *source, int width);

/* "812", "12.3 k" or "4.5 M"; with @fine, four digits. */
struct cell cell_count(double count, bool fine);
/* "5.0 s", "12 ms" or "2 h 05 min". */
struct cell cell_duration(double seconds);
/* "1.234 s" or "12.3 ms", for times that are compared. */
struct cell cell_elapsed(double seconds);
/* "850 ns", "1.25 us" or "29.1 ms": three digits, in seven columns at most. */
struct cell cell_nanoseconds(double ns);

/* "CPU 3", "CPUs 0-3,8", "even CPUs 0-398" or "200 CPUs (0,3-5,...)", in about 30 columns. */
struct cell cell_cpus(const struct cpuset *cpus);
/* "Process 12 (db)", "Cgroup web", its CPUs, or "Whole machine". @process may be NULL. */
struct cell cell_target(const struct target *target, const char *process);
/* As cell_cpus(), but "socket 1 (CPUs 8-15)" if they are all that were measured of one among
 * several. */
struct cell cell_place(const struct breakdown *breakdown, const struct cpuset *cpus);
/* The place at the start of a sentence, then @aside, then "is" or "are". */
struct cell cell_subject(const struct breakdown *breakdown, const struct cpuset *cpus,
			 const char *aside);

/* The model's name; for a hybrid CPU, its big core's. */
const char *words_model(const struct breakdown *parts, size_t nr_parts);

/* "bottleneck", "balanced", "idle" or "too_little_data". */
const char *words_verdict(enum verdict_kind kind);

extern const char *const grade_names[]; /* by enum grade */

#endif
