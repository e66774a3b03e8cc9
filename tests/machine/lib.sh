# SPDX-License-Identifier: GPL-2.0
# What the machine's scripts share: messages, the cache, and (in archive.sh) Debian's archive.
# shellcheck shell=bash

machine=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=${machine%/tests/machine}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tmactl

# The MB of disk that building QEMU takes at its peak, a kernel with its compiler, and build/.
# shellcheck disable=SC2034 # for the scripts that source this file
qemu_mb=600 kernel_mb=500 build_mb=200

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

# need_space DIRECTORY MB [DIRECTORY MB]...: directories on one file system add up.
need_space() {
	local -A wanted=()
	local free mount
	while [ $# != 0 ]; do
		read -r free mount < <(df -B 1MB --output=avail,target "$1" | tail -n 1)
		wanted[$mount]=$((${wanted[$mount]-0} + $2))
		[[ $2 = 0 || $free -ge ${wanted[$mount]} ]] ||
			die "the file system at $mount has $free MB free, and setting up needs at least" \
				"${wanted[$mount]} MB there."
		shift 2
	done
}

# with_space MB COMMAND...: for a COMMAND that takes that much of the cache.
with_space() {
	need_space "$cache" "$1"
	"${@:2}"
}

# Prints the suite of Debian that has the kernel of this name, and its flavour.
kernel_origin() {
	case $1 in
	5.10) echo bullseye amd64 ;;
	6.1) echo bookworm amd64 ;;
	6.1-rt) echo bookworm rt-amd64 ;;
	6.12) echo bookworm 6.12-amd64 ;;
	6.12-rt) echo bookworm 6.12-rt-amd64 ;;
	newest) echo newest amd64 ;;
	*) return 1 ;;
	esac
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
