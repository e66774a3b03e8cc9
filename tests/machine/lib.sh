# SPDX-License-Identifier: GPL-2.0
# What the machine's scripts share: messages, the cache, and (in archive.sh) Debian's archive.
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

# shellcheck source=tests/machine/archive.sh
. "$machine/archive.sh"

set -euo pipefail
shopt -s inherit_errexit
