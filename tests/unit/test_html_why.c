// SPDX-License-Identifier: GPL-2.0
/* The page of "tmactl why" on a made-up lock storm. SHOW=FILE in the environment saves it. */
#include <stdlib.h>
#include <string.h>

#include "analysis/trend.h"
#include "analysis/why/why.h"
#include "render/render.h"
#include "scene.h"
#include "unit.h"
#include "util/clock.h"

#define HOSTILE "<img src=x>"
#define ESCAPED "&#60;img src=x&#62;"

static int occurrences(const char *text, const char *part)
{
	int nr = 0;

	for (; (text = strstr(text, part)); text++)
		nr++;
	return nr;
}

static void add_round(struct why *why, int second, const struct rate *load)
{
	struct span span = { second * NS_PER_S, (second + 1) * NS_PER_S };
	struct reading reading = { .nr_parts = 1 };
	struct scene scene;

	scene_init(&scene, "SPR", 0, 3, 1);
	scene_topology(&scene, 8, 2, 1);
	scene_run(&scene, 0, 1, load_icache, 0.4, 0.2);
	scene_run(&scene, 2, 3, load_icache, 0.001, 0.2);
	scene_run(&scene, 4, 7, load, 1, 0.2);
	reading.part[0] = scene.counts;
	topdown_add(&why->topdown, &reading);
	trend_add(&(struct interval){ span, .reading = reading }, &why->trend, NULL);
	scene_free(&scene);
}

static char *page_of(const struct why *why)
{
	char *page;
	size_t size;
	FILE *out = open_memstream(&page, &size);

	render_why_html(out, why);
	fclose(out);
	out = getenv("SHOW") ? fopen(getenv("SHOW"), "w") : NULL;
	if (out) {
		fputs(page, out);
		fclose(out);
	}
	return page;
}

TEST(the_page_has_the_lines_and_pictures_and_every_name_stays_text)
{
	struct line_access accesses[] = {
		{ .size = 4,
		  .field = "lock.sequence",
		  .process = "ls",
		  .samples = 640,
		  .code = { .object = "[kernel]", .function = "path_init" } },
		{ .offset = 4,
		  .size = 4,
		  .store = true,
		  .field = HOSTILE,
		  .process = HOSTILE,
		  .samples = 172,
		  .nr_paths = 1,
		  .paths = { { 172, 1, { HOSTILE } } },
		  .code = { .object = HOSTILE, .source = { .file = HOSTILE, .line = 7 } } },
	};
	struct line line = { .title = HOSTILE,
			     .mapping = "[kernel]",
			     .sharing = SHARING_TRUE,
			     .reason = HOSTILE,
			     .samples = 812,
			     .share = 0.9,
			     .accesses = accesses,
			     .nr_accesses = 2 };
	struct why why = { .seconds = 5,
			   .steps[STEP_TOP_DOWN].state = STEP_DONE,
			   .steps[STEP_LINES].state = STEP_DONE,
			   .lines = { .at = &line, .nr = 1 },
			   .troubles.worst = TROUBLE_NONE };
	char *page, *lines;

	for (int second = 1; second <= 5; second++)
		add_round(&why, second, second == 1 ? load_dram : load_contended);
	why.answer = (struct answer){
		ANSWER_CONTENTION, TROUBLE_NONE, *why.topdown.breakdowns->contended.at, &line,
		.contention = { CONTENTION_SAMPLED, 60, .line = &line, .nr_lines = 1 }
	};
	page = page_of(&why);
	lines = strstr(page, "Contended cache lines");
	assert_non_null(lines);
	assert_null(strstr(page, "<img"));
	assert_int_equal(occurrences(lines, ESCAPED), 7);
	assert_non_null(strstr(lines, "true sharing"));
	assert_non_null(strstr(lines, "4&ndash;7</span> <span><b>writes"));
	assert_int_equal(occurrences(lines, ": contested_accesses"), 4);
	assert_non_null(strstr(lines, "class=\"heat\""));
	free(page);
	trend_free(&why.trend);
	topdown_free(&why.topdown);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_page_has_the_lines_and_pictures_and_every_name_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
