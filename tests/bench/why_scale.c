// SPDX-License-Identifier: GPL-2.0
/* The scorecard of "why" on simulated servers of 96 and 192 CPUs, as Markdown. */
#include <stdio.h>

#include "render/text/sections.h"
#include "tests/unit/server.h"
#include "util/alloc.h"

#define SEEDS 3
#define DECIDING_RUNS 40

static const char *const models[] = { "SKX", "CLX", "SPR", "GNR" };

struct score {
	int met[2], all[2]; /* healthy loads, then planted ones */
};

static void try_case(struct server *server, const struct server_case *expected, struct score *score,
		     struct strbuf *misses)
{
	bool planted = expected->line || expected->node;
	struct why *why = server_why(server);
	bool met = server_case_met(expected, why);

	score->all[planted]++;
	score->met[planted] += met;
	if (!met) {
		strbuf_add(misses, "- %s, %d CPUs, %s: ", server->model, server->nr_cpus,
			   expected->name);
		why_verdict(misses, why);
		strbuf_add(misses, "\n");
	}
	why_free(why);
}

static int decide_false_sharing(void)
{
	int decided = 0;

	for (int run = 0; run < DECIDING_RUNS; run++) {
		struct server server = {
			models[run % ARRAY_SIZE(models)], 192, server_rare_writer(192), { 7, run }
		};
		struct lines lines;

		server_lines(&server, &(struct lines_request){ .ns = 5 * NS_PER_S }, &lines);
		decided += lines.nr && lines.at->sharing == SHARING_FALSE;
		lines_free(&lines);
	}
	return decided;
}

int main(void)
{
	STRBUF(misses);

	puts("| Simulated | Planted causes found | Healthy loads accused |\n|---|---|---|");
	for (size_t m = 0; m < ARRAY_SIZE(models); m++) {
		for (int nr_cpus = 96; nr_cpus <= 192; nr_cpus *= 2) {
			struct score score = { 0 };

			for (const struct server_case *one = server_cases; one->name; one++)
				for (int seed = 0; seed < SEEDS; seed++)
					try_case(&(struct server){ models[m],
								   nr_cpus,
								   one->load(nr_cpus),
								   { seed, m } },
						 one, &score, &misses);
			printf("| %s, %d CPUs | %d of %d | %d of %d |\n", models[m], nr_cpus,
			       score.met[true], score.all[true],
			       score.all[false] - score.met[false], score.all[false]);
			fflush(stdout);
		}
	}
	printf("\n%s", misses.text);
	printf("\nFalse sharing decided on 192 CPUs, at a million writes a second: %d of %d runs\n",
	       decide_false_sharing(), DECIDING_RUNS);
	return 0;
}
