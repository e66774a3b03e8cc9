// SPDX-License-Identifier: GPL-2.0
/* Keeps its CPU busy, and has the emulated PMU count exactly the rates in a file meanwhile. */
#include <err.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "../hypercall.h"

#define BLANKS " \t\r\n"

static const char usage[] =
	"usage: pmu-load [--announce] [--yield LOOPS | --nap LOOPS] FILE SECONDS\n"
	"       pmu-load --stats | --truth | --reset\n";

struct manner {
	bool announce;
	long call; /* the system call that ends each turn, if it has turns */
	unsigned long loops;
};

static volatile sig_atomic_t time_is_up;

static int64_t call(enum hypercall which, void *buffer, size_t size)
{
	int64_t result = hypercall(which, buffer, size);

	if (result < 0)
		errx(1, "this is not the emulated machine; start it with tests/machine/run");
	return result;
}

static bool parse_hex(const char *word, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(word, &end, 16);
	return *word != '-' && !*end && !errno;
}

static bool parse_amount(const char *word, double *value)
{
	char *end;

	*value = strtod(word, &end);
	return *word && !*end && *value >= 0 && *value <= 1e9;
}

static bool parse_words(char *const *words, int count, struct load_line *line)
{
	*line = (struct load_line){ 0 };
	if (count == 2 && !strcmp(words[0], "phase"))
		return parse_amount(words[1], &line->phase_ms) && line->phase_ms > 0;
	return count == 3 && parse_hex(words[0], &line->config) &&
	       parse_hex(words[1], &line->config1) && parse_amount(words[2], &line->rate);
}

static int split(char *text, char **words, int most)
{
	int count = 0;

	text[strcspn(text, "#")] = '\0';
	for (char *word = strtok(text, BLANKS); word && count < most; word = strtok(NULL, BLANKS))
		words[count++] = word;
	return count;
}

/* Returns the number that the model gave the load. */
static int64_t add_load(const char *path)
{
	char *text = NULL, *lines, *words[4];
	size_t capacity = 0, size;
	FILE *in = fopen(path, "r"), *out = open_memstream(&lines, &size);
	int64_t load;

	if (!in || !out)
		err(1, "%s", path);
	for (int number = 1; getline(&text, &capacity, in) >= 0; number++) {
		int count = split(text, words, 4);
		struct load_line line;

		if (!count)
			continue;
		if (!parse_words(words, count, &line))
			errx(1, "%s:%d: expected 'CONFIG CONFIG1 RATE' or 'phase MS'", path,
			     number);
		fwrite(&line, sizeof(line), 1, out);
	}
	if (ferror(in) || fclose(out))
		err(1, "%s", path);
	load = call(HYPERCALL_ADD_LOAD, lines, size);
	if (!load)
		errx(1, "%s: too many events or phases for the machine", path);
	fclose(in);
	free(text);
	free(lines);
	return load;
}

/* While the FS base names the load there is no thread-local storage: no libc, and no canary. */
__attribute__((no_stack_protector)) static void on_alarm(int signal)
{
	time_is_up = signal;
}

__attribute__((no_stack_protector)) static void call_kernel(long number, long first,
							    const void *second, long third)
{
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third)
			 : "rcx", "r11", "memory");
}

__attribute__((no_stack_protector)) static void take_turn(const struct manner *manner)
{
	static const struct timespec nap = { .tv_nsec = 1 };
	unsigned long left = manner->loops;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
	call_kernel(manner->call, (long)&nap, NULL, 0);
}

__attribute__((no_stack_protector)) static void spin(int64_t load, const struct manner *manner)
{
	static const char counting[] = "counting\n";
	uint64_t own_base;

	__asm__ volatile("rdfsbase %0" : "=r"(own_base));
	__asm__ volatile("wrfsbase %0" : : "r"(LOAD_FS_BASE + load) : "memory");
	if (manner->announce)
		call_kernel(SYS_write, STDOUT_FILENO, counting, sizeof(counting) - 1);
	while (!time_is_up && manner->call)
		take_turn(manner);
	while (!time_is_up)
		__builtin_ia32_pause();
	__asm__ volatile("wrfsbase %0" : : "r"(own_base) : "memory");
}

static int run(const char *path, const char *duration, const struct manner *manner)
{
	/* Pause sleeps until an interrupt, so the signal repeats in case it came just before. */
	struct itimerval timer = { .it_interval.tv_usec = 10000 };
	double seconds;
	int64_t load;

	if (!parse_amount(duration, &seconds))
		errx(2, "'%s' is not a number of seconds", duration);
	load = add_load(path);
	timer.it_value.tv_sec = (time_t)seconds;
	timer.it_value.tv_usec = (suseconds_t)fmax(fmod(seconds, 1) * 1e6, 1);
	if (signal(SIGALRM, on_alarm) == SIG_ERR || setitimer(ITIMER_REAL, &timer, NULL))
		err(1, "cannot set a timer");
	spin(load, manner);
	return 0;
}

static int print_report(enum hypercall which)
{
	for (size_t size = 16384;; size *= 4) {
		char *text = malloc(size);
		size_t length;

		if (!text)
			err(1, "malloc");
		explicit_bzero(text, size);
		length = call(which, text, size);
		if (length <= size)
			fwrite(text, 1, length, stdout);
		free(text);
		if (length <= size)
			return !length || fflush(stdout);
	}
}

/* Returns how many words it took. */
static int parse_manner(char **words, struct manner *manner)
{
	int at = manner->announce = words[0] && !strcmp(words[0], "--announce");

	if (!words[at] || !words[at + 1] ||
	    (strcmp(words[at], "--yield") != 0 && strcmp(words[at], "--nap") != 0))
		return at;
	manner->call = strcmp(words[at], "--nap") ? SYS_sched_yield : SYS_nanosleep;
	manner->loops = strtoul(words[at + 1], NULL, 10) ?: 1;
	return at + 2;
}

int main(int argc, char **argv)
{
	struct manner manner = { 0 };
	int at = 1 + parse_manner(argv + 1, &manner);

	if (argc == 2 && !strcmp(argv[1], "--stats"))
		return print_report(HYPERCALL_STATS);
	if (argc == 2 && !strcmp(argv[1], "--truth"))
		return print_report(HYPERCALL_TRUTH);
	if (argc == 2 && !strcmp(argv[1], "--reset"))
		return (int)call(HYPERCALL_RESET_STATS, NULL, 0);
	if (argc == at + 2 && strncmp(argv[at], "--", 2) != 0)
		return run(argv[at], argv[at + 1], &manner);
	fputs(usage, stderr);
	return 2;
}
