# The tests. Unit tests and tests/cli/ use a second build of the tool, under ASan and UBSan.

TEST_PACKAGES += libcmocka-dev python3-pytest python3-pytest-xdist
PYTHON ?= /usr/bin/python3
# How many tests, and so how many emulated machines, run side by side.
JOBS ?= 3

SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
CHECKED_OBJECTS := $(SOURCES:%.c=$(BUILD)/checked/%.o)
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(filter tests/unit/test_%,$(UNIT_SOURCES)))
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/checked/%.o,$(filter-out tests/unit/test_%,$(UNIT_SOURCES)))
TEST_PROGRAMS += $(BUILD)/tmactl $(BUILD)/checked/tmactl $(UNIT_TESTS)

.PHONY: test test-programs
.SECONDARY: $(UNIT_SOURCES:%.c=$(BUILD)/checked/%.o)

test: ## Set up what is missing and run the tests; T='-k word' picks some
	@scripts/need $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@echo "Building the tool and its tests" >&2
	@$(MAKE) -s -j$$(nproc) test-programs
	@$(PYTHON) -m pytest -n $(JOBS) --dist loadgroup $(T)

test-programs: $$(TEST_PROGRAMS)

$(BUILD)/checked/%.o: %.c dkms.conf | libraries
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) $(TOOL_CFLAGS) $(SANITIZE) -c -o $@ $<

$(BUILD)/checked/tmactl: $(CHECKED_OBJECTS)
	$(BRIEFLY) $(CC) $(SANITIZE) -o $@ $^ $(TOOL_LIBS)

$(BUILD)/checked/libtool.a: $(filter-out %/tool/main.o,$(CHECKED_OBJECTS)) $(UNIT_HELPERS)
	@rm -f $@
	$(BRIEFLY) $(AR) qcsT $@ $^

$(BUILD)/unit/%: $(BUILD)/checked/tests/unit/%.o $(BUILD)/checked/libtool.a
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) $(SANITIZE) -o $@ $^ $(TOOL_LIBS) -lcmocka

-include $(CHECKED_OBJECTS:.o=.d) $(UNIT_SOURCES:%.c=$(BUILD)/checked/%.d)
