# The roofline's ceilings, against another tool's.

.PHONY: bench-roofline

bench-roofline: $(BUILD)/tmactl ## Compare the roofline's ceilings with likwid-bench's
	@scripts/need likwid python3
	@$(PYTHON) tests/bench/roofline.py $<
