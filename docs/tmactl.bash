# Bash completion for tmactl. It reads the tool's own help, so the two cannot drift apart.
# shellcheck shell=bash

# This CPU's nodes, and those of a full tree, which explain knows on any host.
_tmactl_nodes() {
	{ "$1" explain; "$1" explain --model SPR; } 2>/dev/null | grep -oE '\btma_[a-z0-9_]+' | sort -u
}

# The words that may follow "tmactl COMMAND ... PREVIOUS". None means a file name.
_tmactl_words() {
	local tool=$1 command=$2 previous=$3 current=$4 help
	help=$("$tool" "$command" --help 2>/dev/null)

	if [[ $previous == --focus ]]; then
		_tmactl_nodes "$tool"
	elif [[ $previous == --* && $help =~ $previous\ ([A-Za-z]+(\|[a-z]+)+) ]]; then
		tr '|' '\n' <<<"${BASH_REMATCH[1]}" | grep '^[a-z]'
	elif [[ $current == -* ]]; then
		# The usage lines and the table's left column: sentences name other commands' options.
		sed -nE '/^(Usage:| {7}tmactl| +\[)/p; /^  -/{s/^  //; s/  .*//; p}; $a--help' <<<"$help" |
			grep -oE -e '--[a-z][a-z-]+' | sort -u
	elif [[ $command == explain || $command == profile ]]; then
		_tmactl_nodes "$tool"
		[[ $command == profile ]] || "$tool" explain --bottlenecks --model SPR | grep -o '^tma_[a-z_]*'
	fi
}

_tmactl() {
	local tool=$1 current=$2 previous=$3 words

	if [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]]; then
		[[ $previous != -- ]] || words=$(compgen -c -- "$current")
	elif ((COMP_CWORD == 1)); then
		words="$("$tool" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p') --help --version"
	else
		words=$(_tmactl_words "$tool" "${COMP_WORDS[1]}" "$previous" "$current")
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _tmactl tmactl
