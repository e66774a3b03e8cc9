# The relay through which tests talk to the module without the tool, and the stress run.

TEST_PROGRAMS += $(BUILD)/relay

$(BUILD)/relay: tests/protocol/relay.c
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -O2 -D_GNU_SOURCE $(WARNINGS) $(WERROR) -o $@ $<

STRESS_JOBS ?= 2
STRESS_TESTS := $(wildcard $(patsubst %,tests/guest/test_%.py,module_* stress *_full))

.PHONY: stress

stress: ## Abuse the module on a KASAN and lockdep kernel, and on PREEMPT_RT (slow)
	@scripts/need $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) -s -j$$(nproc) $(BUILD)/tmactl $(BUILD)/relay
	@kernel=$$(tests/stress/kernel) && STRESS_KERNELS="$$kernel 6.12-rt" $(PYTHON) -m pytest \
		-v -rP -n $(STRESS_JOBS) --dist loadgroup $(STRESS_TESTS) $(T)
