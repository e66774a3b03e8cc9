// SPDX-License-Identifier: GPL-2.0
/* Runs checks, and prints their findings. */
#include "cmd/checks.h"

#include <stdlib.h>

#include "analysis/doctor/findings.h"
#include "render/render.h"

int findings_command(const struct options *options,
		     int (*examine)(struct findings *, struct error *), struct error *err)
{
	struct findings findings = { 0 };
	bool json = options->format == FORMAT_JSON;
	int result = examine(&findings, err);

	if (!result) {
		(json ? render_checks_json : render_checks_text)(&findings);
		result = findings_count(&findings, GRADE_FAILED) ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	free(findings.at);
	return result;
}
