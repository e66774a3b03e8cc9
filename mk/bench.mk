# The comparison with perf in the emulated machine; docs/performance.md has its method.

TEST_PROGRAMS += $(BUILD)/bench/pace

.PHONY: bench

bench: $(BUILD)/bench/pace $(BUILD)/bench/report_scale ## Compare cost and error with perf's; B='--help' lists the rows
	@PYTHONPATH=tests $(PYTHON) -m bench $(B)

$(BUILD)/bench/pace: tests/bench/pace.c tests/machine/hypercall.h
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -D_GNU_SOURCE -I. $(WARNINGS) $(WERROR) $(CFLAGS) -static -o $@ $<
