// SPDX-License-Identifier: GPL-2.0
/* Parses a command line, and prints the help, from the same list of options. */
#include "cmd/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/parse.h"

#define HELP_COLUMN 22
#define HELP_WIDTH 80
#define MAX_CHOICES 16
#define FIRST_LONG 256 /* getopt's value for a command's first option */

#define for_each_use(use, command) \
	for (const struct option_use *use = (command)->options; use && use->id; use++)

/* The words that this command takes, up to NULL, and their values. */
struct choices {
	const char *names[MAX_CHOICES + 1];
	int values[MAX_CHOICES];
};

static struct choices choices_of(const struct option_use *use)
{
	const struct option_kind *kind = &option_kinds[use->id];
	struct choices choices = { 0 };

	for (int i = 0, nr = 0; kind->choices && kind->choices[i]; i++) {
		choices.values[nr] = (int)kind->min + i;
		if (!use->choices || use->choices & 1U << choices.values[nr])
			choices.names[nr++] = kind->choices[i];
	}
	return choices;
}

static int take_option(const struct option_use *use, struct options *options, struct error *err)
{
	const struct option_kind *kind = &option_kinds[use->id];
	void *field = (char *)options + kind->offset;
	struct choices choices = choices_of(use);
	int choice;

	options->given[use->id] = true;
	if (!kind->choices)
		return kind->parse ? kind->parse(kind, optarg, field, err) : 0;
	choice = parse_choice(kind->name, optarg, choices.names, err);
	if (choice >= 0)
		memcpy(field, &choices.values[choice], sizeof(int));
	return choice < 0 ? -1 : 0;
}

static int point_to_help(const char *name, struct error *err)
{
	return remedy(err, "See 'tmactl %s --help'.", name);
}

static int refuse_option(char **argv, int option, struct error *err)
{
	const char *word = argv[optind - 1];

	if (option == ':')
		fail_usage(err, "%.100s needs a value", word);
	else if (optopt && strncmp(word, "--", 2) != 0)
		fail_usage(err, "%s has no option -%c", argv[0], optopt);
	else
		fail_usage(err, "%s has no option %.100s", argv[0], word);
	return point_to_help(argv[0], err);
}

static int take_options(const struct command *command, int argc, char **argv,
			struct options *options, struct error *err)
{
	const struct option_use *by_letter[FIRST_LONG] = { 0 };
	struct option longs[NR_OPTIONS] = { 0 }, *next = longs;
	char shorts[2 * NR_OPTIONS];
	char *end = stpcpy(shorts, command->runs == RUNS_THE_REST ? "+:" : ":");
	int option;

	for_each_use(use, command) {
		const struct option_kind *kind = &option_kinds[use->id];

		if (use->id == OPT_HEADING)
			continue;
		*next++ = (struct option){ kind->name + strlen("--"), kind->value || kind->choices,
					   NULL, FIRST_LONG + (int)(use - command->options) };
		by_letter[(int)kind->letter] = use;
		if (kind->letter)
			end += sprintf(end, "%c%s", kind->letter, next[-1].has_arg ? ":" : "");
	}
	for (optind = 0; (option = getopt_long(argc, argv, shorts, longs, NULL)) != -1;) {
		const struct option_use *use = option < FIRST_LONG ?
						       by_letter[option] :
						       &command->options[option - FIRST_LONG];

		if (use ? take_option(use, options, err) : refuse_option(argv, option, err))
			return -1;
	}
	return 0;
}

int limit_operands(const char *name, const struct options *options, int allowed, struct error *err)
{
	if (options->nr_operands <= allowed)
		return 0;
	fail_usage(err, "%s does not expect '%.100s'", name, options->operands[allowed]);
	if (!strcmp(name, "lines") && !access(options->operands[allowed], F_OK))
		return remedy(err, "A perf.data goes after -i.");
	return point_to_help(name, err);
}

int target_check(const struct target_options *target, struct error *err)
{
	if (target->pid && target->command)
		return fail_usage(err, "give either -p or a command, not both");
	if (target->cgroup && (target->pid || target->command || cpuset_count(&target->cpus)))
		return fail_usage(err, "--cgroup does not go with %s",
				  target->pid	  ? "-p" :
				  target->command ? "a command" :
						    "--cpus");
	if (!cpuset_count(&target->cpus) || (!target->pid && !target->command))
		return 0;
	fail_usage(err, "--cpus does not go with %s", target->pid ? "-p" : "a command");
	return remedy(err, "A process is followed to every CPU. To confine it, use taskset.");
}

int command_parse(const struct command *command, int argc, char **argv, struct options *options,
		  struct error *err)
{
	for (int i = 1; command->runs == RUNS_AFTER_DASHES && i < argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		if (i + 1 == argc)
			return fail_usage(err, "a command must follow '--'");
		options->target.command = argv + i + 1;
		argc = i;
	}
	if (take_options(command, argc, argv, options, err))
		return -1;
	options->operands = argv + optind;
	if (command->runs != RUNS_THE_REST)
		options->nr_operands = argc - optind;
	else if (optind < argc)
		options->target.command = options->operands;
	if (options->request.keys && !options->request.by && !options->replace)
		return fail_usage(err, "--keys needs --by cgroup or --by process");
	if (limit_operands(command->name, options, command->operands, err))
		return -1;
	return command->runs ? target_check(&options->target, err) : 0;
}

void options_free(struct options *options)
{
	free(options->at.at);
	free(options->fail_on.at);
	free(options->triggers.at);
}

/* The cursor is at @column. */
static void print_help_text(const char *text, int column)
{
	if (*text && column > HELP_COLUMN - 2) {
		putchar('\n');
		column = 0;
	}
	while (*text) {
		int length = (int)strlen(text), room = HELP_WIDTH - HELP_COLUMN;
		const char *space = length > room ? memrchr(text, ' ', room + 1) : NULL;

		length = space ? (int)(space - text) : length;
		printf("%*s%.*s%s", HELP_COLUMN - column, "", length, text, space ? "\n" : "");
		text += length + !!space;
		column = 0;
	}
	putchar('\n');
}

void command_help(const struct command *command)
{
	printf("Usage: tmactl %s%s", command->usage, command->options ? "\n" : "");
	for_each_use(use, command) {
		const struct option_kind *kind = &option_kinds[use->id];
		struct choices choices = choices_of(use);
		int column;

		if (use->id == OPT_HEADING) {
			printf("\n%s\n", use->help);
			continue;
		}
		column = kind->letter ? printf("  -%c, ", kind->letter) : printf("  ");
		column += printf("%s%s%s", kind->name, kind->value ? " " : "", kind->value ?: "");
		for (int i = 0; choices.names[i]; i++)
			column += printf("%c%s", i ? '|' : ' ', choices.names[i]);
		print_help_text(use->help ?: kind->help ?: "", column);
	}
}
