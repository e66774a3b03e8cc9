# The perf collector reads its counters from a thread.

LDLIBS += -pthread
