# Recordings and the Prometheus exporter: libraries, systemd's units, and the benchmark.

BUILD_PACKAGES += libzstd-dev zlib1g-dev
LIBRARIES += libzstd zlib
TEST_PACKAGES += python3-zstandard systemd zstd e2fsprogs mount

TOOL_FILES += \
	$(foreach unit,$(notdir $(wildcard packaging/systemd/*)),\
		644:$(BUILD)/systemd/$(unit):$(PREFIX)/lib/systemd/system/$(unit)) \
	644:packaging/prometheus/tma-alerts.yml:$(PREFIX)/share/doc/tmactl/examples/tma-alerts.yml

.PHONY: bench-recording each-install

# They name the tool's place, and PREFIX can differ from one install to the next.
$(BUILD)/systemd/%: packaging/systemd/% each-install
	@mkdir -p $(@D)
	@sed 's|@BINDIR@|$(PREFIX)/bin|' $< > $@.$$$$ && mv -f $@.$$$$ $@

TEST_PROGRAMS += $(BUILD)/bench/record_day

bench-recording: $(BUILD)/bench/record_day $(BUILD)/tmactl ## Record a day of 128 simulated CPUs (5 GB)
	@$< $(BUILD)/tmactl $(BUILD)/bench/day

RECORD_BENCH_OBJECTS := $(BUILD)/obj/tests/bench/record_day.o $(BUILD)/obj/tests/unit/scene.o

$(BUILD)/bench/record_day: $(RECORD_BENCH_OBJECTS) $(filter-out %/tool/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

-include $(RECORD_BENCH_OBJECTS:.o=.d)
