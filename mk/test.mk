# The tests, the stress run and the linters. Unit tests and tests/cli/ use a second build of the
# tool, under ASan and UBSan.

TEST_PACKAGES := libcmocka-dev python3-pytest python3-pytest-xdist python3-zstandard python3-yaml \
	scdoc dkms fakeroot pahole procps systemd zstd e2fsprogs mount strace sqop \
	tmux ncurses-base chromium g++ binutils libc6-dbg libbpf-tools bpftool
LINT_PACKAGES := clang-format clang-tidy sparse shellcheck flake8 mypy
SET_UP = tests/machine/set-up $(addprefix --kernel ,5.10 6.1 6.12 newest) \
	$(BUILD_PACKAGES) $(TEST_PACKAGES)
PYTHON ?= /usr/bin/python3
# How many tests, and so how many emulated machines, run side by side.
JOBS ?= 3
STRESS_JOBS ?= 2
STRESS_TESTS := $(wildcard $(patsubst %,tests/guest/test_%.py,module_* stress *_full))
STRESS = $(PYTHON) -m pytest -v -rP -n $(STRESS_JOBS) --dist loadgroup $(T)

SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LINK_CHECKED = $(BRIEFLY) $(CC) $(SANITIZE) -o $@ $^ $(TOOL_LIBS)
CHECKED_OBJECTS := $(SOURCES:%.c=$(BUILD)/checked/%.o)
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(filter tests/unit/test_%,$(UNIT_SOURCES)))
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/checked/%.o,$(filter-out tests/unit/test_%,$(UNIT_SOURCES)))
SAMPLED := $(patsubst tests/lib/%,$(BUILD)/%,$(basename $(wildcard tests/lib/programs/*.c*)))

.PHONY: test test-programs stress fuzz golden lint lint-packages
.SECONDARY: $(UNIT_SOURCES:%.c=$(BUILD)/checked/%.o)

test: ## Set up what is missing and run the tests; T='-k word' picks some
	@$(SET_UP)
	@echo "Building the tool and its tests" >&2
	@$(MAKE) -s -j$$(nproc) test-programs
	@$(PYTHON) -m pytest -n $(JOBS) --dist loadgroup $(T)

stress: ## Abuse the module on a KASAN and lockdep kernel, PREEMPT_RT, 5.10 and the newest (slow)
	@$(SET_UP)
	@$(MAKE) -s -j$$(nproc) $(BUILD)/tmactl $(BUILD)/relay
	@kernel=$$(tests/lib/stress/kernel) && STRESS_KERNELS="$$kernel 6.12-rt newest" \
		$(STRESS) $(STRESS_TESTS)
	@STRESS_KERNELS=5.10 STRESS_CPU=icx $(STRESS) $(filter-out %install_full.py %units_full.py,$(STRESS_TESTS))

FUZZ_SECONDS ?= 600
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/fuzz/%.o,tests/lib/perfdata/fuzz.c $(filter-out tool/main.c,$(SOURCES)))

fuzz: ## Fuzz the reader of perf.data, and what follows it, for FUZZ_SECONDS
	@scripts/need $(BUILD_PACKAGES) libclang-rt-dev python3-zstandard
	@$(MAKE) -s -j$$(nproc) $(BUILD)/fuzz/perfdata
	@PYTHONPATH=tests/lib $(PYTHON) -m perfdata.seeds $(BUILD)/fuzz/corpus
	@cd $(BUILD)/fuzz && ./perfdata -max_total_time=$(FUZZ_SECONDS) -max_len=65536 -timeout=10 corpus

# Unlike gcc, clang objects to adding 0 to the null pointer of an empty array.
$(BUILD)/fuzz/%.o: %.c dkms.conf | libraries
	@mkdir -p $(@D)
	$(BRIEFLY) $(CLANG) $(TOOL_CFLAGS) -w $(SANITIZE) -fno-sanitize=pointer-overflow \
		-fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/fuzz/perfdata: $(FUZZ_OBJECTS)
	$(BRIEFLY) $(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(TOOL_LIBS)

golden: ## Compute the models' expected values from the vendors' tables; M='NAME...' picks some
	@PYTHONPATH=tests:tests/lib $(PYTHON) -m oracle.generate $(M)

TIDY_FLAGS = $(subst ',,$(TOOL_CPPFLAGS)) $(MODEL_DEFINES) $(subst ',,$(BPF_DEFINES) $(IMAGE_DEFINES)) $(COZ_FLAGS)
lint: lint-packages ## Run the linters; F='FILE...' picks files
	@TIDY_FLAGS='$(TIDY_FLAGS)' BPF_FLAGS='$(BPF_CPPFLAGS)' scripts/lint $(F)

# Apart from lint, because make expands a whole recipe, and so runs pkg-config, before its first line.
lint-packages:
	@scripts/need $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)

test-programs: $(addprefix $(BUILD)/,tmactl tmactl.1 kernel-hook collect-driver relay \
	checked/tmactl checked/model-probe checked/sample-dump checked/trace-dump checked/scene-top) \
	$(UNIT_TESTS) $(SAMPLED) $(EXAMPLES) $$(BENCH_PROGRAMS)

$(BUILD)/checked/%.o: %.c dkms.conf | libraries
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) $(TOOL_CFLAGS) $(SANITIZE) -c -o $@ $<

$(BUILD)/checked/tmactl: $(CHECKED_OBJECTS)
	$(LINK_CHECKED)

$(BUILD)/checked/libtool.a: $(filter-out %/tool/main.o,$(CHECKED_OBJECTS)) $(UNIT_HELPERS)
	@rm -f $@
	$(BRIEFLY) $(AR) qcsT $@ $^

$(BUILD)/unit/%: $(BUILD)/checked/tests/unit/%.o $(BUILD)/checked/libtool.a
	@mkdir -p $(@D)
	$(LINK_CHECKED) -lcmocka

# What tests/unit/fake_module.c stands in for.
FAKE_MODULE := $(addprefix -Wl$(comma)--wrap=,standing_open standing_refresh standing_close \
	host_read protocol_cpus sums_read)
$(BUILD)/unit/test_many_keys: private override LDLIBS += $(FAKE_MODULE)

# Shows a model's tables, and runs its evaluator.
$(BUILD)/checked/model-probe: $(BUILD)/checked/tests/lib/oracle/probe.o $(BUILD)/checked/libtool.a
	$(LINK_CHECKED)

# Lists the samples of a perf.data.
$(BUILD)/checked/sample-dump: $(BUILD)/checked/tests/lib/perfdata/dump.o $(BUILD)/checked/libtool.a
	$(LINK_CHECKED)

# Counts the packets of a perf.data's Intel PT, and lists when it was switched on and off.
$(BUILD)/checked/trace-dump: $(BUILD)/checked/tests/lib/perfdata/trace_dump.o $(BUILD)/checked/libtool.a
	$(LINK_CHECKED)

# The live view on simulated CPUs.
$(BUILD)/checked/scene-top: $(BUILD)/checked/tests/lib/live/scene_top.o $(BUILD)/checked/libtool.a
	$(LINK_CHECKED)

# Shows raw counts, before any formula.
$(BUILD)/collect-driver: $(BUILD)/obj/tests/lib/collect/driver.o $(LIBRARY_OBJECTS)
	$(LINK)

# Talks to the module without the tool.
$(BUILD)/relay: tests/lib/protocol/relay.c
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -O2 -D_GNU_SOURCE $(WARNINGS) $(WERROR) -o $@ $<

# What the tests of "lines", "profile", "waits" and "latency" watch.
$(BUILD)/programs/%: tests/lib/programs/%.c
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -O2 -g -fno-omit-frame-pointer -pthread -D_GNU_SOURCE -Wall -Wextra \
		$(WERROR) $(PROGRAM_FLAGS) -o $@ $<

$(BUILD)/programs/%: tests/lib/programs/%.cc
	@mkdir -p $(@D)
	$(BRIEFLY) $(CXX) -O2 -g -Wall -Wextra $(WERROR) -o $@ $<

# Without frame pointers, as most programs are; but each function stays, for the reports to name.
$(BUILD)/programs/waiting: PROGRAM_FLAGS := -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-icf

-include $(CHECKED_OBJECTS:.o=.d) $(FUZZ_OBJECTS:.o=.d) \
	$(wildcard $(foreach kind,obj checked,$(BUILD)/$(kind)/tests/*/*.d $(BUILD)/$(kind)/tests/lib/*/*.d))
