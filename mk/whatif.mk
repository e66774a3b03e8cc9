# What the causal profiler needs: its header for the example, and debug information that it can read.

TEST_PACKAGES += coz-profiler

$(BUILD)/examples/critical-path: EXAMPLE_FLAGS = -gdwarf-3
