# Builds, tests and installs tmactl. Everything built lands in build/. The fragments in mk/ hold one
# job each, and add the Debian packages that it needs to the *_PACKAGES lists.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
# Packagers with a newer compiler than ours can pass WERROR=
WERROR ?= -Werror

BUILD_PACKAGES := gcc libc6-dev pkg-config libnl-genl-3-dev libjansson-dev
LIBRARIES := libnl-genl-3.0 jansson

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wvla
TOOL_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Itool -I. \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))) $(CPPFLAGS)
TOOL_CFLAGS = $(TOOL_CPPFLAGS) $(WARNINGS) $(WERROR) -MMD -MP $(CFLAGS)
TOOL_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm $(LDLIBS)

# Goes before a command, and prints its target instead; V=1 prints the command.
BRIEFLY = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,@echo '  $@';)

SOURCES := $(sort $(shell find tool -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)

.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all help clean libraries packages

all: $(BUILD)/tmactl ## Build build/tmactl

include $(sort $(wildcard mk/*.mk))

$(BUILD)/tmactl: $(OBJECTS)
	$(BRIEFLY) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

$(BUILD)/obj/%.o: %.c dkms.conf | libraries
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) $(TOOL_CFLAGS) -c -o $@ $<

# Root on Debian gets what is missing; anyone else is told, and is not asked for a password.
HAVE_LIBRARIES = $(PKG_CONFIG) --exists $(LIBRARIES) 2>/dev/null
libraries:
	@$(HAVE_LIBRARIES) || [ $$(id -u) != 0 ] || scripts/need $(BUILD_PACKAGES) || true
	@$(HAVE_LIBRARIES) || { \
		echo "tmactl needs pkg-config and the development files of: $(LIBRARIES)"; \
		echo "On Debian, 'make packages' installs them."; exit 1; } >&2

packages: ## Install the Debian packages that the build needs
	@scripts/need $(BUILD_PACKAGES)

clean: ## Remove build/
	rm -rf $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile mk/*.mk | \
		awk -F'|' '{ printf "  make %-12s %s\n", $$1, $$2 }'

-include $(OBJECTS:.o=.d)
