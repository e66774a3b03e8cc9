# SPDX-License-Identifier: GPL-2.0
# What the machine's scripts share: the cache, and fetching from Debian's archive without root.
# shellcheck shell=bash

machine=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=${machine%/tests/machine}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tmactl

say() {
	echo "machine: $*" >&2
}

die() {
	say "$*"
	exit 1
}

usage_error() {
	say "$*"
	exit 2
}

need() {
	"$root/scripts/need" "$@" >&2
}

# A short name for the text on standard input.
digest() {
	sha256sum | cut -c 1-16
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1 </dev/null) || {
		tail -n 40 <<<"$output" >&2
		die "failed: $*"
	}
}

# cached NAME COMMAND...: prints the cache's directory NAME. If there is none yet, COMMAND makes
# it, as its working directory. Other callers wait meanwhile, and never see it half made.
cached() {
	local entry=$cache/$1
	shift
	if [ ! -d "$entry" ]; then
		mkdir -p "$cache"
		(
			flock -n 9 || {
				say "waiting for another process to finish $entry"
				flock 9
			}
			[ ! -d "$entry" ] || exit 0
			rm -rf "$entry.partial"
			mkdir "$entry.partial"
			cd "$entry.partial" || exit
			"$@" >&2 </dev/null 9>&-
			mv "$entry.partial" "$entry"
		) 9>"$entry.lock"
	fi
	echo "$entry"
}

# Gives archive() its own package lists, in ./apt, from the system's sources.
# Nothing of the system's is changed.
open_archive() {
	apt_state=$PWD/apt
	mkdir -p "$apt_state"/{lists/partial,cache}
	: >"$apt_state/sources.list"
	[ ! -f /etc/apt/sources.list ] || cat /etc/apt/sources.list >"$apt_state/sources.list"
	# One unreachable third-party source must not stop a download from Debian's.
	archive apt-get -qq update || true
}

# After open_archive: turns it to Debian's source packages.
open_sources() {
	# shellcheck disable=SC2016 # apt's own variables
	local format='deb-src $(REPO_URI) $(RELEASE) main' lists
	lists=$(archive apt-get indextargets --format "$format" 'Origin: Debian' 'Component: main')
	[ -n "$lists" ] || die "Debian's archive cannot be reached through apt's sources"
	sort -u <<<"$lists" >"$apt_state/sources.list"
	apt_options=(-o Dir::Etc::SourceParts=/nonexistent)
	archive apt-get -qq update
}

# archive apt-get|apt-cache ARG...
archive() {
	"$1" -o Dir::State::Lists="$apt_state/lists" -o Dir::Cache="$apt_state/cache" \
		-o Dir::Etc::SourceList="$apt_state/sources.list" -o Debug::NoLocking=1 \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 -o Acquire::Languages=none \
		"${apt_options[@]}" "${@:2}"
}

close_archive() {
	rm -rf "$apt_state"
}

apt_options=()
set -euo pipefail
shopt -s inherit_errexit
