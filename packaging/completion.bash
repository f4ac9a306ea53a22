# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for tt, ttmerge and ttreport. The verbs and options come from their --help.

_timetrace() {
	local word=$2 verb=() words=

	# After "--" comes a command of the user's.
	if [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " = *" -- "* ]]; then
		COMPREPLY=()
		[[ $3 != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	elif [[ $word = -* ]]; then
		[[ $1 = *ttmerge* || $COMP_CWORD = 1 ]] || verb=("${COMP_WORDS[1]}")
		words=$("$1" "${verb[@]}" --help 2>/dev/null | grep -oE '^  (-\w[^-]*, )?--[a-z-]+' |
			grep -oE -- '--[a-z-]+')
	elif [[ $1 != *ttmerge* && $COMP_CWORD = 1 ]]; then
		words=$("$1" --help 2>/dev/null | sed -nE 's/^  ([a-z]+)  .*/\1/p')
	elif [[ $3 = -e || $3 = --event ]]; then
		words="sched irq syscalls block net work delays flight"
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _timetrace tt ttmerge ttreport
