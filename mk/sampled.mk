# The programs that the tests of "lines" and "profile" sample.

SAMPLED_FLAGS = -O2 -g -fno-omit-frame-pointer -pthread -D_GNU_SOURCE -Wall -Wextra $(WERROR)
TEST_PROGRAMS += $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/programs/*.c))

$(BUILD)/programs/%: tests/programs/%.c
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) $(SAMPLED_FLAGS) -o $@ $<
TEST_PACKAGES += g++ binutils libc6-dbg linux-perf
