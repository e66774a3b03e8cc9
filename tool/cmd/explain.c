// SPDX-License-Identifier: GPL-2.0
/* tmactl explain: what a node means, the list of nodes, or the perf command that counts them. */
#include <stdio.h>
#include <stdlib.h>

#include "cmd/list.h"
#include "os/host.h"
#include "render/render.h"
#include "render/text/sections.h"
#include "topdown/plan/perf_command.h"
#include "util/alloc.h"

/* Where to look first when the host's CPU has no model, or its model lacks the node. */
static const char *const stand_ins[] = { "SPR", "GNR", "ICX", "CLX", "SRF", "ZEN4" };

static unsigned int model_flags(const struct options *options, bool smt_by_default)
{
	bool smt = options->hints.smt ? options->hints.smt == SMT_ON : smt_by_default;
	bool counts = options->given[OPT_PERF_COMMAND];
	bool bottlenecks = options->request.bottlenecks || (*options->operands && !counts);

	return (smt ? MODEL_SMT : 0) | (counts ? 0 : MODEL_EXTRAS) |
	       (bottlenecks ? MODEL_BOTTLENECKS : 0);
}

static bool serves(const struct model *model, const struct options *options)
{
	if (options->request.bottlenecks && !model_has_bottlenecks(model))
		return false;
	return !*options->operands || model_find_node(model, *options->operands);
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

	if (options->hints.model)
		return model_load(options->hints.model, model_flags(options, true), err);
	own = load_hosts(options, err);
	if (options->given[OPT_PERF_COMMAND] && !own)
		remedy(err, "Name the CPU of the host that is to run the command, with --model.");
	if (options->given[OPT_PERF_COMMAND] || (own && serves(own, options)))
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
	const struct option_kind *focus = &option_kinds[OPT_FOCUS];
	struct request request = options->request;
	char *command;

	if (*options->operands && focus->parse(focus, *options->operands, &request, err))
		return -1;
	command = plan_perf_command(model, &request, err);
	if (!command)
		return -1;
	printf("# Then, on any host: tmactl report perf-stat.csv --model %s --smt %s%s\n%s",
	       model->name, model->smt ? "on" : "off", request.bottlenecks ? " --bottlenecks" : "",
	       command);
	free(command);
	return 0;
}

static int print_text(const struct model *model, const struct options *options, struct error *err)
{
	const char *name = *options->operands;
	const struct model_node *node = name ? model_require_node(model, name, err) : NULL;
	struct screen screen = { 0 };

	if (name ? !node : options->request.bottlenecks && model_require_bottlenecks(model, err))
		return -1;
	if (node)
		render_node_entry(&screen, model, node);
	else if (options->request.bottlenecks)
		render_bottleneck_list(&screen, model);
	else
		render_node_list(&screen, model);
	screen_flush(&screen, stdout, render_wants_colour(stdout));
	return 0;
}

static int run(const struct options *options, struct error *err)
{
	struct model *model;
	int status;

	if (options_have_plan(options) && !options->given[OPT_PERF_COMMAND])
		return fail_usage(err, "--level, --focus, --user and --kernel need --perf-command");
	if (options->given[OPT_LIST_MODELS])
		return limit_operands("explain", options, 0, err) ?: list_models(err);
	model = choose_model(options, err);
	if (!model)
		return -1;
	if (options->given[OPT_PERF_COMMAND])
		status = print_perf_command(model, options, err);
	else
		status = print_text(model, options, err);
	model_put(model);
	return status;
}

const struct command cmd_explain = {
	.name = "explain",
	.summary = "Say what a node means and what to try, or list the nodes",
	.usage = "explain [NODE | --bottlenecks] [--model NAME] [--smt on|off]\n"
		 "       tmactl explain --perf-command [--model NAME] [--smt on|off]\n"
		 "                      [--level N] [--focus NODE]... [--user|--kernel]\n"
		 "                      [--bottlenecks]\n"
		 "       tmactl explain --list-models\n"
		 "Says what NODE means, what to try, and how it is computed. Without NODE, lists\n"
		 "the tree. Needs neither the module nor privilege.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(MODEL, "for that CPU, such as SPR or ZEN4, and not this host's"),
		USE(SMT, "default: this host's state, or on with --model"),
		USE(BOTTLENECKS, "list Intel's bottlenecks view, or have the command count it"),
		USE(LIST_MODELS, "list the CPUs that have a model"),
		USE(PERF_COMMAND, "print the perf command that counts the same events on a host "
		    "where nothing can be installed"),
		USE(HEADING, "What that command counts:"),
		USE(LEVEL), USE(FOCUS), USE(USER), USE(KERNEL)),
	/* clang-format on */
	.operands = 1,
	.run = run,
};
