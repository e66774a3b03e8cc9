# The relay through which tests talk to the module without the tool, and the stress run.

TEST_PROGRAMS += $(BUILD)/relay

$(BUILD)/relay: tests/protocol/relay.c
	@mkdir -p $(@D)
	$(CC) -O2 -D_GNU_SOURCE $(WARNINGS) $(WERROR) -o $@ $<
