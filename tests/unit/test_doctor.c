// SPDX-License-Identifier: GPL-2.0
/* doctor's advice on hosts that the emulated machine cannot be. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

#include "analysis/doctor/facts.h"

static const struct facts without_module = { .reach = REACH_CPUS,
					     .release = "6.1.0-9-amd64",
					     .no_module.status = 1 };

static int matches_of(const struct facts *facts, const char *topic, enum grade grade,
		      const char *words)
{
	struct findings findings = { 0 };
	int matches = 0;

	facts_diagnose(facts, &findings);
	for (size_t i = 0; i < findings.nr; i++) {
		const struct finding *finding = &findings.at[i];

		matches += !strcmp(finding->topic, topic) && finding->grade == grade &&
			   (strstr(finding->text, words) || strstr(finding->remedy, words));
	}
	free(findings.at);
	return matches;
}

static void expect(const struct facts *facts, const char *topic, enum grade grade,
		   const char *words)
{
	if (matches_of(facts, topic, grade, words) != 1)
		fail_msg("no finding on %s says '%s'", topic, words);
}

TEST(without_the_module_perf_still_serves)
{
	expect(&without_module, "module", GRADE_WARNING, "not installed");
	expect(&without_module, "result", GRADE_OK, "report --for");
}

TEST(each_step_that_dkms_lacks_has_its_remedy)
{
	struct facts facts = without_module;

	expect(&facts, "dkms", GRADE_WARNING, "tma-dkms");
	facts.has_dkms = facts.in_dkms = true;
	expect(&facts, "dkms", GRADE_WARNING, "linux-headers-6.1.0-9-amd64");
	facts.has_headers = true;
	expect(&facts, "dkms", GRADE_WARNING, "dkms install");
	facts.module_installed = true;
	expect(&facts, "dkms", GRADE_OK, "has built");
}

TEST(secure_boot_is_a_warning_until_the_module_has_loaded)
{
	struct facts facts = without_module;

	facts.signatures_required = true;
	expect(&facts, "signing", GRADE_WARNING, "mokutil");
	facts.module_loaded = true;
	expect(&facts, "signing", GRADE_OK, "accepted");
}

TEST(a_virtual_pmu_is_sent_to_selftest)
{
	struct facts facts = without_module;

	facts.host.virtual_machine = true;
	expect(&facts, "pmu", GRADE_WARNING, "selftest");
}

TEST(a_virtual_pmu_is_said_to_trap)
{
	struct facts facts = without_module;

	facts.host.virtual_machine = true;
	expect(&facts, "pmu", GRADE_WARNING, "trap");
}

TEST(the_kernel_is_blamed_only_for_what_the_cpu_has)
{
	struct facts facts = without_module;

	facts.lacks_slots = true;
	expect(&facts, "kernel", GRADE_WARNING, "does not offer this CPU's SLOTS");
	facts.host.virtual_machine = true;
	expect(&facts, "kernel", GRADE_OK, "Linux");
	fail(&facts.no_pmu, ENODEV, "this virtual machine has none");
	expect(&facts, "pmu", GRADE_FAILED, "this virtual machine has none");
	facts.host.nr_counters = 8;
	expect(&facts, "pmu", GRADE_FAILED, "this kernel does not drive them");
}

TEST(lines_needs_both_precise_samples_and_the_events)
{
	struct facts facts = without_module;

	facts.precise = true;
	expect(&facts, "sampling", GRADE_WARNING, "no event");
	facts.has_line_events = true;
	expect(&facts, "sampling", GRADE_OK, "can find");
	facts.precise = false;
	expect(&facts, "sampling", GRADE_WARNING, "not precise");
}

TEST(amd_needs_ibs_and_before_its_filter_a_privileged_user)
{
	struct facts facts = without_module;

	facts.host = (struct host){ .id = { MODEL_VENDOR_AMD, 0x19, 0x11 }, .known_vendor = true };
	expect(&facts, "sampling", GRADE_WARNING, "firmware");
	facts.host.virtual_machine = true;
	expect(&facts, "sampling", GRADE_WARNING, "bare metal");
	strcpy(facts.op_pmu.name, "ibs_op");
	expect(&facts, "sampling", GRADE_OK, "by IBS");
	facts.host.id.model = 1;
	expect(&facts, "sampling", GRADE_OK, "before Zen 4");
	facts.reach = REACH_OWN_USER_MODE;
	expect(&facts, "sampling", GRADE_WARNING, "not for this user");
	facts.op_pmu.filters = true;
	expect(&facts, "sampling", GRADE_OK, "by IBS");
}

TEST(arm_needs_spe_and_data_sources_that_are_known)
{
	struct facts facts = without_module;

	facts.host = (struct host){ .id.vendor = MODEL_VENDOR_ARM, .known_vendor = true };
	expect(&facts, "sampling", GRADE_WARNING, "kpti=off");
	facts.op_pmu = (struct host_op_pmu){ "arm_spe_0", .midr = 0x413fd0c1 };
	expect(&facts, "sampling", GRADE_OK, "by SPE");
	facts.op_pmu.midr = 0x410fd8e0;
	expect(&facts, "sampling", GRADE_WARNING, "is not known");
}

TEST(debians_paranoid_3_takes_more_than_cap_perfmon)
{
	struct facts facts = without_module;

	facts.reach = REACH_OWN_USER_MODE;
	facts.paranoid = 2;
	expect(&facts, "permission", GRADE_WARNING, "CAP_PERFMON");
	facts.reach = REACH_NOTHING;
	facts.paranoid = 3;
	expect(&facts, "permission", GRADE_FAILED, "CAP_SYS_ADMIN");
}

TEST(a_mediated_pmu_is_explained_and_not_blamed_on_permission)
{
	struct facts facts = without_module;

	facts.host.mediated_pmu = true;
	expect(&facts, "guests", GRADE_WARNING, "enable_mediated_pmu");
	facts.reach = REACH_NOTHING;
	fail(&facts.no_counters, EOPNOTSUPP, "a guest has the counters");
	expect(&facts, "counters", GRADE_FAILED, "a guest has the counters");
	assert_int_equal(matches_of(&facts, "permission", GRADE_FAILED, ""), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_the_module_perf_still_serves),
		cmocka_unit_test(each_step_that_dkms_lacks_has_its_remedy),
		cmocka_unit_test(secure_boot_is_a_warning_until_the_module_has_loaded),
		cmocka_unit_test(a_virtual_pmu_is_sent_to_selftest),
		cmocka_unit_test(a_mediated_pmu_is_explained_and_not_blamed_on_permission),
		cmocka_unit_test(a_virtual_pmu_is_said_to_trap),
		cmocka_unit_test(the_kernel_is_blamed_only_for_what_the_cpu_has),
		cmocka_unit_test(lines_needs_both_precise_samples_and_the_events),
		cmocka_unit_test(amd_needs_ibs_and_before_its_filter_a_privileged_user),
		cmocka_unit_test(arm_needs_spe_and_data_sources_that_are_known),
		cmocka_unit_test(debians_paranoid_3_takes_more_than_cap_perfmon),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
