# The example programs, with the debug information that lets tmactl name their fields and lines.

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
TEST_PROGRAMS += $(EXAMPLES)
# The tests of why watch which paths it opens.
TEST_PACKAGES += strace

.PHONY: examples

# One of them includes the causal profiler's header, and is left out without it.
WITHOUT_COZ := $(if $(wildcard /usr/include/coz.h),,%/critical-path)

examples: $(filter-out $(WITHOUT_COZ),$(EXAMPLES)) ## Build the example programs into build/examples/

$(BUILD)/examples/%: examples/%.c
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -std=gnu11 -O2 -g -fno-omit-frame-pointer -pthread $(WARNINGS) $(WERROR) \
		$(EXAMPLE_FLAGS) -o $@ $<
