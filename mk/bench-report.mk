# The report's benchmark, which needs no emulated machine.

TEST_PROGRAMS += $(BUILD)/bench/report_scale

.PHONY: bench-report

bench-report: $(BUILD)/bench/report_scale ## Time the report on up to 1,024 simulated CPUs
	@$<

REPORT_BENCH_OBJECTS := $(BUILD)/obj/tests/bench/report_scale.o $(BUILD)/obj/tests/unit/scene.o

$(BUILD)/bench/report_scale: $(REPORT_BENCH_OBJECTS) $(filter-out %/tool/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

-include $(REPORT_BENCH_OBJECTS:.o=.d)
