# The perf collector reads its counters from a thread.

LDLIBS += -pthread

# Through this the tests in the machine see raw counts, before any formula.
TEST_PROGRAMS += $(BUILD)/collect-driver

$(BUILD)/collect-driver: $(BUILD)/obj/tests/collect/driver.o $(filter-out %/tool/main.o,$(OBJECTS))
	$(BRIEFLY) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

-include $(BUILD)/obj/tests/collect/driver.d
