# SPDX-License-Identifier: GPL-2.0
# Gives a kernel the compiler that built it. That compiler and the kernel's build programs may need a
# newer or an older C library than the host's, so they run with the libraries of their own release.
# shellcheck shell=bash

# with_own_libraries DIRECTORY TREE: replaces each program under DIRECTORY with a script that runs it
# with the loader and the libraries in TREE.
with_own_libraries() {
	local program libraries name
	find "$1" -type f -perm -u+x -not -name '*.so*' -not -name '*.elf' | while read -r program; do
		cmp -s -n 4 "$program" <(printf '\177ELF') || continue
		libraries=$(realpath -s --relative-to="${program%/*}" "$2/usr/lib/x86_64-linux-gnu")
		mv "$program" "$program.elf"
		cat >"$program" <<-END
			#!/bin/sh
			self=\$(readlink -f "\$0")
			lib=\${self%/*}/$libraries
			exec "\$lib/ld-linux-x86-64.so.2" --library-path "\$lib" "\$self.elf" "\$@"
		END
		chmod +x "$program"
		# Debian's modpost and objtool run a program that is named after their own file.
		name=${program##*/}
		[[ $name != *.real-* ]] || ln -s "$name" "${program%/*}/${name/.real-/.elf.real-}"
	done
}

unpack_compiler() {
	local tool
	say "fetching the kernel's compiler"
	unpack_packages . "$@" -- --exclude='*/lto1' --exclude='*lto-dump*' --exclude='*/lib*san.*'
	with_own_libraries usr .
	# Where gcc looks before it turns to the host's PATH.
	mkdir -p usr/x86_64-linux-gnu/bin
	for tool in as ld objcopy; do
		ln -s "../../bin/x86_64-linux-gnu-$tool" "usr/x86_64-linux-gnu/bin/$tool"
	done
}

# add_compiler HEADERS_PACKAGE: in a kernel's directory, while its archive is open. Kernels that need
# the same packages share them.
add_compiler() {
	local wanted packages tools
	mapfile -t wanted < <(dependencies "$1" '^(gcc|linux-compiler|linux-kbuild)-')
	packages=$(archive apt-get -s --no-install-recommends install "${wanted[@]}" |
		awk '$1 == "Inst" && $2 !~ /^linux-/ { print $2 "=" substr($3, 2) }' | sort)
	# shellcheck disable=SC2086 # a list of words
	tools=$(cached "compiler-$({ echo "$packages"; compiler_recipe; } | digest)" \
		unpack_compiler $packages)
	ln -s "../${tools##*/}" compiler
	with_own_libraries root/usr/lib/linux-kbuild-* compiler
	cat >>build/.kernelvariables <<-'END'
		own_tools := $(realpath $(dir $(realpath $(lastword $(MAKEFILE_LIST))))../../../../compiler)
		override CROSS_COMPILE = $(own_tools)/usr/bin/x86_64-linux-gnu-
		PAHOLE = $(firstword $(wildcard $(own_tools)/usr/bin/pahole) pahole)
	END
}

compiler_recipe() {
	declare -f with_own_libraries unpack_compiler add_compiler
}
