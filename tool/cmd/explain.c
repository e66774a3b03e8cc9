// SPDX-License-Identifier: GPL-2.0
/* tmactl explain: what a node means, the list of nodes, or the perf command that counts them. */
#include <stdio.h>
#include <stdlib.h>

#include "cmd/list.h"
#include "cmd/request_options.h"
#include "os/host.h"
#include "render/render.h"
#include "render/text/explain.h"
#include "topdown/plan/perf_command.h"
#include "util/alloc.h"
#include "util/parse.h"

#define SMT_UNSAID (-1)

struct options {
	char *node;
	const char *model;
	int smt;
	bool list_models;
	bool perf_command;
	bool has_request;
	struct request request;
};

/* Where to look first when the host's CPU has no model, or its model lacks the node. */
static const char *const stand_ins[] = { "SPR", "GNR", "ICX", "CLX", "SRF", "ZEN4" };

static int take_option(struct options *options, int option, struct error *err)
{
	static const char *const states[] = { "off", "on", NULL };

	switch (option) {
	case 'm':
		options->model = optarg;
		return 0;
	case 's':
		options->smt = parse_choice("--smt", optarg, states, err);
		return options->smt < 0 ? -1 : 0;
	case 'M':
		options->list_models = true;
		return 0;
	case 'p':
		options->perf_command = true;
		return 0;
	default:
		options->has_request = true;
		return request_option(&options->request, option, optarg, err);
	}
}

static int parse_options(struct options *options, int argc, char **argv, struct error *err)
{
	static const struct option longs[] = {
		{ "model", required_argument, NULL, 'm' },
		{ "smt", required_argument, NULL, 's' },
		{ "list-models", no_argument, NULL, 'M' },
		{ "perf-command", no_argument, NULL, 'p' },
		{ "level", required_argument, NULL, OPTION_LEVEL },
		{ "focus", required_argument, NULL, OPTION_FOCUS },
		{ "user", no_argument, NULL, OPTION_USER },
		{ "kernel", no_argument, NULL, OPTION_KERNEL },
		{ 0 },
	};

	for (int option; (option = next_option(argc, argv, "", longs, err)) != OPTIONS_END;)
		if (take_option(options, option, err))
			return -1;
	if (limit_operands(argc, argv, options->list_models ? 0 : 1, err))
		return -1;
	options->node = argv[optind];
	if (options->perf_command && options->node)
		return request_option(&options->request, OPTION_FOCUS, options->node, err);
	if (options->has_request && !options->perf_command)
		return fail_usage(err, "--level, --focus, --user and --kernel need --perf-command");
	return 0;
}

static unsigned int model_flags(const struct options *options, bool smt_by_default)
{
	bool smt = options->smt == SMT_UNSAID ? smt_by_default : options->smt;

	return (smt ? MODEL_SMT : 0) | (options->perf_command ? 0 : MODEL_EXTRAS);
}

static bool serves(const struct model *model, const struct options *options)
{
	return !options->node || model_find_node(model, options->node);
}

/* That of the first core type which has the node, or else of the first; NULL if there is none. */
static struct model *load_hosts(const struct options *options, struct error *err)
{
	struct model *chosen = NULL;
	struct host host;

	if (host_read(&host, err))
		return NULL;
	for (int pmu = 0; pmu == 0 || pmu < host.nr_pmus; pmu++) {
		struct model *model = host_model(&host, pmu, 0, err);

		if (model && (!chosen || (!serves(chosen, options) && serves(model, options)))) {
			model_put(chosen);
			chosen = model_load(model->name, model_flags(options, host.smt), err);
		}
		model_put(model);
	}
	host_free(&host);
	return chosen;
}

static struct model *load_stand_in(const struct options *options, struct error *err)
{
	int nr = ARRAY_SIZE(stand_ins);
	const char *name;

	for (int i = 0; (name = i < nr ? stand_ins[i] : model_name_at(i - nr)); i++) {
		struct model *model = model_load(name, model_flags(options, true), err);

		if (!model || serves(model, options))
			return model;
		model_put(model);
	}
	return NULL;
}

/* Meanings hold for any CPU, so one that has no model, or lacks the node, borrows another's. */
static struct model *choose_model(const struct options *options, struct error *err)
{
	struct model *own, *other;

	if (options->model)
		return model_load(options->model, model_flags(options, true), err);
	own = load_hosts(options, err);
	if (options->perf_command && !own)
		remedy(err, "Name the CPU of the host that is to run the command, with --model.");
	if (options->perf_command || (own && serves(own, options)))
		return own;
	other = load_stand_in(options, err);
	if (!other)
		return own ? own : model_load(stand_ins[0], model_flags(options, true), err);
	notice("this CPU has no %s, so this is %s; --model picks another",
	       own ? "such node" : "model", other->title);
	model_put(own);
	return other;
}

static int list_models(struct error *err)
{
	const char *name;

	for (int i = 0; (name = model_name_at(i)); i++) {
		struct model *model = model_load(name, 0, err);

		if (!model)
			return -1;
		printf("%-8s %-34s %s\n", name, model->title, model->credit);
		model_put(model);
	}
	return 0;
}

static int print_perf_command(const struct model *model, const struct options *options,
			      struct error *err)
{
	char *command = plan_perf_command(model, &options->request, err);

	if (!command)
		return -1;
	printf("# Then, on any host: tmactl report perf-stat.csv --model %s --smt %s\n%s",
	       model->name, model->smt ? "on" : "off", command);
	free(command);
	return 0;
}

static int print_text(const struct model *model, const char *name, struct error *err)
{
	const struct model_node *node = name ? model_require_node(model, name, err) : NULL;
	struct screen screen = { 0 };

	if (name && !node)
		return -1;
	if (node)
		render_node_entry(&screen, model, node);
	else
		render_node_list(&screen, model);
	screen_flush(&screen, stdout, render_wants_colour(stdout));
	return 0;
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { .smt = SMT_UNSAID };
	struct model *model;
	int status;

	if (parse_options(&options, argc, argv, err))
		return -1;
	if (options.list_models)
		return list_models(err);
	model = choose_model(&options, err);
	if (!model)
		return -1;
	if (options.perf_command)
		status = print_perf_command(model, &options, err);
	else
		status = print_text(model, options.node, err);
	model_put(model);
	return status;
}

const struct command cmd_explain = {
	.name = "explain",
	.summary = "Say what a node means and what to try, or list the nodes",
	.help = "Usage: tmactl explain [NODE] [--model NAME] [--smt on|off]\n"
		"       tmactl explain --perf-command [--model NAME] [--smt on|off]\n"
		"                      [--level N] [--focus NODE]... [--user|--kernel]\n"
		"       tmactl explain --list-models\n"
		"Says what NODE means, what to try, and how it is computed. Without NODE, lists\n"
		"the tree. Needs neither the module nor privilege.\n"
		"\n"
		"  --model NAME    for that CPU, such as SPR or ZEN4, and not this host's\n"
		"  --smt on|off    default: this host's state, or on with --model\n"
		"  --list-models   list the CPUs that have a model\n"
		"  --perf-command  print the perf command that counts the same events on a host\n"
		"                  where nothing can be installed\n"
		"  --level N       for that command: count the tree down to level N, 1 to 6\n"
		"  --focus NODE    for that command: count NODE and its children\n"
		"  --user          for that command: count in user mode only\n"
		"  --kernel        for that command: count in kernel mode only\n",
	.run = run,
};
