// SPDX-License-Identifier: GPL-2.0
/* Finds the subcommand, runs it, and turns its result into an exit status. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/list.h"
#include "util/imports.h"

#define COMMAND_ADDRESS(name) &cmd_##name,
static const struct command *const commands[] = { COMMANDS(COMMAND_ADDRESS) NULL };

static int usage(FILE *out, int status)
{
	fputs("Usage: tmactl COMMAND [OPTION]...\n"
	      "Shows what busy CPUs are waiting for, by top-down analysis.\n\n",
	      out);
	for (int i = 0; commands[i]; i++)
		fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nBegin with 'tmactl start', then 'tmactl report'.\n"
	      "'tmactl COMMAND --help' and 'man tmactl' say more.\n",
	      out);
	return status;
}

static bool is_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h");
}

static bool asks_for_help(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (is_help(argv[i]))
			return true;
	return false;
}

/* Any other may run short of descriptors, or of time, before its first call to a library. */
static bool must_start_cheaply(const struct command *command)
{
	return command == &cmd_report || command == &cmd_status || command == &cmd_export;
}

static int execute(const struct command *command, int argc, char **argv, struct error *err)
{
	struct options options = { 0 };
	int status;

	if (!must_start_cheaply(command))
		imports_preload();
	status = command_parse(command, argc, argv, &options, err) ?: command->run(&options, err);
	options_free(&options);
	return status;
}

static int dispatch(int argc, char **argv, bool help, struct error *err)
{
	for (int i = 0; commands[i]; i++) {
		if (strcmp(argv[0], commands[i]->name) != 0)
			continue;
		if (!help && !asks_for_help(argc, argv))
			return execute(commands[i], argc, argv, err);
		command_help(commands[i]);
		return EXIT_SUCCESS;
	}
	fail_usage(err, "there is no command '%.100s'", argv[0]);
	return remedy(err, "'tmactl --help' lists the commands.");
}

static int run(int argc, char **argv, struct error *err)
{
	if (argc < 2)
		return usage(stderr, EXIT_USAGE);
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version")) {
		puts("tmactl " VERSION);
		return EXIT_SUCCESS;
	}
	if (!is_help(argv[1]) && strcmp(argv[1], "help") != 0)
		return dispatch(argc - 1, argv + 1, false, err);
	return argc == 2 ? usage(stdout, EXIT_SUCCESS) : dispatch(argc - 2, argv + 2, true, err);
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	int status = run(argc, argv, &err);

	if (status >= 0 && (fflush(stdout) || ferror(stdout)))
		status = fail(&err, errno, "cannot write to standard output: %s", strerror(errno));
	return status < 0 ? error_print(&err) : status;
}
