# The relay through which tests talk to the module without the tool, and the stress run.

TEST_PROGRAMS += $(BUILD)/relay

$(BUILD)/relay: tests/protocol/relay.c
	@mkdir -p $(@D)
	$(CC) -O2 -D_GNU_SOURCE $(WARNINGS) $(WERROR) -o $@ $<

.PHONY: stress

stress: ## Abuse the module on a KASAN and lockdep kernel, and on PREEMPT_RT (slow)
	@scripts/need $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) -s $(BUILD)/relay
	@kernel=$$(tests/stress/kernel) && STRESS_KERNELS="$$kernel 6.12-rt" $(PYTHON) -m pytest \
		-v -rP tests/guest/test_module_*.py tests/guest/test_stress*.py $(T)
