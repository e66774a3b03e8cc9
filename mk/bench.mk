# The benchmarks; docs/performance.md has their method.

BENCH_PROGRAMS := $(addprefix $(BUILD)/bench/,pace report_scale record_day many_keys why_scale)
SERVER_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/server*.c))

.PHONY: bench bench-keys bench-report bench-recording bench-perfdata bench-roofline bench-why bench-why-scale
.SECONDARY: $(SERVER_OBJECTS) $(BENCH_PROGRAMS:$(BUILD)/bench/%=$(BUILD)/obj/tests/bench/%.o) $(BUILD)/obj/tests/unit/scene.o

bench: $(addprefix $(BUILD)/,bench/pace bench/report_scale programs/waiting) ## Compare cost and error with perf's; B='--help' lists the rows
	@scripts/need libbpf-tools bpftool
	@PYTHONPATH=tests:tests/lib $(PYTHON) -m bench $(B)

bench-report: $(BUILD)/bench/report_scale ## Time the report on up to 1,024 simulated CPUs
	@$<

bench-recording: $(BUILD)/bench/record_day $(BUILD)/tmactl ## Record days of simulated CPUs (5 GB); B=day, month or full-month
	@$< $(BUILD)/tmactl $(BUILD)/bench/day $(B)

bench-keys: $(BUILD)/bench/many_keys ## Time top and record on up to 4,096 simulated cgroups
	@$< $(BUILD)/bench/keys

bench-perfdata: $(BUILD)/tmactl ## Time lines -i beside perf c2c report, on large files (16 GiB of memory)
	@scripts/need time python3-zstandard
	@PYTHONPATH=tests:tests/lib $(PYTHON) -m bench.perfdata_speed

bench-roofline: $(BUILD)/tmactl ## Compare the roofline's ceilings with likwid-bench's
	@scripts/need likwid python3
	@$(PYTHON) tests/bench/roofline.py $<

bench-why: $(addprefix $(BUILD)/,bench/why-load bench/make-way examples/contend examples/mount-storm programs/waiting) ## Score why on planted and healthy loads; B='--help' lists the options
	@scripts/need xz-utils sqlite3
	@$(if $(B),,$(MAKE) -s bench-why-scale)
	@PYTHONPATH=tests:tests/lib $(PYTHON) -m bench.why $(B)

bench-why-scale: $(BUILD)/bench/why_scale ## Only its part on simulated servers of 96 and 192 CPUs
	@$<

$(BUILD)/bench/why-load: $(wildcard tests/bench/why/program/*.[ch])
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -O2 -g -fno-omit-frame-pointer -pthread -D_GNU_SOURCE $(WARNINGS) $(WERROR) \
		-o $@ $(filter %.c,$^)

$(BUILD)/bench/make-way: tests/bench/why/make_way.c tests/machine/hypercall.h
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -D_GNU_SOURCE -I. $(WARNINGS) $(WERROR) $(CFLAGS) -static -o $@ $<

$(BUILD)/bench/pace: tests/bench/pace.c tests/machine/hypercall.h
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -D_GNU_SOURCE -I. $(WARNINGS) $(WERROR) $(CFLAGS) -static -o $@ $<

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(BUILD)/obj/tests/unit/scene.o $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/bench/many_keys: $(BUILD)/obj/tests/unit/fake_module.o
$(BUILD)/bench/many_keys: private override LDLIBS += $(FAKE_MODULE)

$(BUILD)/bench/why_scale: $(SERVER_OBJECTS)
