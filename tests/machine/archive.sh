# SPDX-License-Identifier: GPL-2.0
# Fetches from any release in Debian's archive, whichever release the host runs. It needs no root:
# apt gets lists of its own, in ./apt, and nothing of the system's is changed.
# shellcheck shell=bash

# QEMU, its firmware and most kernels come from Debian 12.
base_release=bookworm
apt_options=()

# archive apt-get|apt-cache ARG...
archive() {
	LC_ALL=C "$1" -o Dir::State::Lists="$apt_state/lists" -o Dir::Cache="$apt_state/cache" \
		-o Dir::State::Status=/dev/null -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Retries=3 -o Acquire::Languages=none "${apt_sources[@]}" "${apt_options[@]}" \
		"${@:2}"
}

new_lists() {
	apt_state=$PWD/apt
	apt_sources=()
	rm -rf "$apt_state/lists"
	mkdir -p "$apt_state"/{lists/partial,cache,empty}
}

# Turns archive() to the sources in the host's own configuration.
open_host_archive() {
	new_lists
	# One unreachable third-party source must not stop a download from the others.
	archive apt-get -qq update "$@" 2>"$apt_state/errors" || true
}

# Makes an update fetch only the signed files that describe each release.
no_packages=(-o Acquire::IndexTargets::deb::Packages::DefaultEnabled=false
	-o Acquire::IndexTargets::deb-src::Sources::DefaultEnabled=false)

# The address of the first of the host's sources that is signed as having the label $1.
host_source() {
	local uri file
	while read -r uri file _; do
		if grep -qsx "Label: $1" "$apt_state/lists/$file"; then
			uri=${uri#\'}
			echo "${uri%/dists/*}"
			return
		fi
	done <<<"$(archive apt-get update --print-uris | grep "/InRelease' ")"
}

# Unpacks one of the host's packages, without installing it.
borrow() {
	[ -d "$apt_state/borrowed" ] || open_host_archive
	mkdir -p "$apt_state/borrowed"
	(cd "$apt_state" && archive apt-get -qq download "$1" && dpkg-deb -x "$1"_*.deb borrowed) \
		2>/dev/null
}

# Sets debian_archive, debian_security and debian_keyring. A host that is not Debian has the address
# in its debootstrap package, and the keys in a package too.
locate_debian() {
	local usual=/usr/share/keyrings/debian-archive-keyring.gpg
	debian_archive=${DEBIAN_ARCHIVE-}
	debian_security=${DEBIAN_SECURITY_ARCHIVE-}
	debian_keyring=${DEBIAN_KEYRING:-$usual}
	new_lists
	if [ -z "$debian_archive" ]; then
		open_host_archive "${no_packages[@]}" -o Acquire::Retries=1
		debian_archive=$(host_source Debian)
		: "${debian_security:=$(host_source Debian-Security)}"
	fi
	if [ -z "$debian_archive" ] && borrow debootstrap; then
		debian_archive=$(sed -n 's/^DEF_MIRROR="\(.*\)"$/\1/p' \
			"$apt_state/borrowed/usr/sbin/debootstrap")
	fi
	[ -n "$debian_archive" ] ||
		die "apt's sources do not lead to Debian's archive, so check the network and" \
			"'apt-get update', or set DEBIAN_ARCHIVE to a mirror's address."
	: "${debian_security:=${debian_archive%/}-security}"
	[[ $debian_keyring = "$usual" && ! -f $usual ]] || return 0
	borrow debian-archive-keyring ||
		die "Debian's signatures cannot be checked without its keys, so install" \
			"debian-archive-keyring."
	debian_keyring=$apt_state/borrowed$debian_keyring
}

# Turns archive() to Debian's archive, with no suite yet.
open_debian() {
	[[ ${apt_state-} = "$PWD/apt" && -n ${debian_archive-} ]] || locate_debian
	new_lists
	: >"$apt_state/sources.list"
	apt_sources=(-o Dir::Etc::SourceList="$apt_state/sources.list"
		-o Dir::Etc::SourceParts="$apt_state/empty" -o Dir::Etc::PreferencesParts="$apt_state/empty"
		-o Dir::Etc::Preferences=/dev/null -o APT::Default-Release=
		-o APT::Architecture=amd64 -o APT::Architectures=amd64)
}

# try_suite SUITE [deb-src]: adds a suite, unless it is unreachable or badly signed.
try_suite() {
	local address=$debian_archive
	[[ $1 != *-security ]] || address=$debian_security
	echo "${2-deb} [signed-by=$debian_keyring] $address $1 main" >>"$apt_state/sources.list"
	archive apt-get -qq update --error-on=any 2>"$apt_state/errors" && return
	sed -i '$d' "$apt_state/sources.list"
	return 1
}

# Why the last update failed, in apt's words.
suite_error() {
	sed -n '/^[EW]: /{s/^...//; s/\.$//; p; q}' "$apt_state/errors"
}

add_suite() {
	try_suite "$@" ||
		die "Debian's $1 cannot be read ($(suite_error)), so check the network, or set" \
			"DEBIAN_ARCHIVE to a mirror that has it."
}

# open_archive [SUITE [deb-src]]: turns archive() to one suite, with the release that it builds on
# and that release's security updates. Not every mirror has those.
open_archive() {
	local suite=${1-$base_release}
	local release=${suite%-backports}
	open_debian
	add_suite "$release" "${@:2}"
	[ "$suite" = "$release" ] || add_suite "$suite" "${@:2}"
	try_suite "$release-security" "${@:2}" || true
}

close_archive() {
	rm -rf "$apt_state"
	apt_state=
}

# The suite with the newest kernel. Debian updates the package asked for here only once it has signed
# the image, days after it has published the headers.
newest_suite() {
	local suite
	open_debian
	add_suite stable
	for suite in stable-backports testing unstable; do
		try_suite "$suite" || say "leaving out Debian's $suite ($(suite_error))"
	done
	archive apt-cache madison linux-image-amd64 | sort -t '|' -k 2b,2V |
		awk 'END { sub("/.*", "", $6); print $6 }'
}

# The packages that PACKAGE depends on and whose names match PATTERN.
dependencies() {
	archive apt-cache depends --important "$1" |
		awk -v name="$2" '/Depends:/ && $2 ~ name { print $2 }'
}

# Downloads packages, and unpacks them into the directory $1. Options for tar follow a --.
unpack_packages() {
	local into=$1 packages=() deb
	shift
	while [[ $# != 0 && $1 != -- ]]; do
		packages+=("$1")
		shift
	done
	mkdir -p "$apt_state/debs" "$into/usr/lib"
	ln -sfn usr/lib "$into/lib"
	(cd "$apt_state/debs" && quietly archive apt-get -qq download "${packages[@]}")
	for deb in "$apt_state"/debs/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$into" --keep-directory-symlink --no-same-owner --exclude=./usr/share/{doc,man} \
				--exclude=./usr/share/locale "${@:2}"
	done
	rm -r "$apt_state/debs"
}
