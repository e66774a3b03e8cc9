# Builds, tests and installs tmactl. Everything built lands in build/.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
BUILD ?= build

# Goes before a command, and prints its target instead; V=1 prints the command.
BRIEFLY = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,@echo '  $@';)

.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all help clean

all: $(BUILD)/tmactl ## Build build/tmactl

include mk/tool.mk mk/install.mk mk/test.mk mk/bench.mk

clean: ## Remove build/
	rm -rf $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile mk/*.mk | \
		awk -F'|' '{ printf "  make %-16s %s\n", $$1, $$2 }'
