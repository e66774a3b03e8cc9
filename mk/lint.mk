# The linters.

LINT_PACKAGES += clang-format clang-tidy sparse shellcheck flake8 mypy

.PHONY: lint

lint: export TIDY_FLAGS = $(subst ',,$(TOOL_CPPFLAGS)) $(LINT_CPPFLAGS)
lint: ## Run the linters; F='FILE...' picks files
	@scripts/need $(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)
	@scripts/lint $(F)
