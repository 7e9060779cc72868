# panemux has bash read this in place of its start-up files. It is rewritten if it changes.
# The functions come first, out of reach of the user's aliases and options.

_panemux_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))

# Percent-encodes $1 into the caller's variable "encoded", and cuts it to fit an escape sequence.
_panemux_encode() {
	local LC_ALL=C unsafe byte code
	encoded=${1:0:7800}
	encoded=${encoded//%/%25}
	unsafe=${encoded//[A-Za-z0-9%\/._~-]/}
	while [[ $unsafe ]]; do
		byte=${unsafe:0:1}
		builtin printf -v code %d "'$byte"
		builtin printf -v code %%%02X $((code & 255))
		encoded=${encoded//"$byte"/$code}
		unsafe=${unsafe//"$byte"/}
	done
	if ((${#encoded} > 7800)); then
		encoded=${encoded:0:7800}
		encoded=${encoded%\%*}
	fi
}

# Runs in PS0. If the history number has not moved since the prompt, this line was not kept. Before 5.1, a hook cannot see it.
_panemux_mark_command() {
	local entry encoded
	if ((_panemux_version >= 501 && HISTCMD == _panemux_number + 1)) && entry=$(HISTTIMEFORMAT='' builtin history 1) && [[ $entry ]]; then
		_panemux_encode "${entry#*[0-9][ *] }"
		builtin printf '\e]133;C;cmdline_url=%s\a' "$encoded"
	else
		builtin printf '\e]133;C\a'
	fi
}

# Standard input is still the terminal after `exec >log`.
_panemux_mark_prompt() {
	local status=${_panemux_last-$?} encoded
	_panemux_encode "${PWD-}"
	builtin printf '\e]133;D;%s\a\e]7;file://%s%s\a\e]133;A\a' "$status" "${HOSTNAME-}" "$encoded" >&0 || :
	_panemux_extend_prompts
}

# Other hooks may set the prompts anew each time.
_panemux_extend_prompts() {
	_panemux_end_with PS1 '${_panemux_prompt_end-}'
	_panemux_end_with PS0 '$({ _panemux_mark_command; } 2>/dev/null)${_panemux_nothing[_panemux_number=HISTCMD]-}'
}

# Makes the prompt variable $1 end in $2, unless programs would inherit that.
_panemux_end_with() {
	local - attributes=
	builtin set +au
	local prompt=${!1}
	[[ ! -v $1 ]] || builtin eval "attributes=\${$1@a}"
	prompt=${prompt//"$2"/}
	if [[ $attributes != *x* && $prompt != *\\ ]] && builtin shopt -q promptvars; then
		prompt+=$2
	fi
	[[ $attributes == *r* || $prompt == "${!1}" ]] || builtin printf -v "$1" %s "$prompt"
}

# $1 is the user's DEBUG trap.
_panemux_add_hook() {
	((_panemux_version >= 404)) || return 0 # PS0 is needed
	local - attributes= hook='eval "${_panemux_hook-}"'
	builtin set +au
	[[ -z ${PROMPT_COMMAND[*]+set} ]] || attributes=${PROMPT_COMMAND@a}
	[[ $attributes != *r* ]] || return 0

	# As arrays, these are not exported even under set -a.
	_panemux_hook=(_panemux_mark_prompt) _panemux_prompt_end=($'\1\e]133;B\a\2') _panemux_number=(0) _panemux_nothing=()
	if [[ $1 || ${PROMPT_COMMAND[*]} == *DEBUG* ]]; then
		# The trap would take a hook that follows the user's own for their next command. It does not see a subshell.
		hook="($hook)"
		_panemux_extend_prompts
	fi
	# The redirection hides the hook from set -x, and notes the history number without being a command.
	hook="{ $hook; } 2>/dev/null\${_panemux_nothing[_panemux_number=HISTCMD]-}"

	if ((_panemux_version >= 501)) && [[ $attributes != *x* || $attributes == *a* ]]; then
		# Each element gets the command's own $?, $_ and PIPESTATUS. The first is left for PROMPT_COMMAND=... to replace.
		PROMPT_COMMAND[0]=${PROMPT_COMMAND-}
		PROMPT_COMMAND+=("$hook")
	else
		# Bash runs, or exports, only a string. A case keeps those three too, and in a nested shell none of this does anything.
		_panemux_last=(0)
		PROMPT_COMMAND="case \$((_panemux_last = \$?)) in *) ${PROMPT_COMMAND-}"$'\nesac\n'$hook
	fi
}

# Leaves POSIX mode, and undoes what starting in it has changed.
_panemux_leave_posix() {
	unset POSIXLY_CORRECT ENV _panemux_script
	[[ -z ${_panemux_kept_ENV+set} ]] || export ENV=$_panemux_kept_ENV
	unset _panemux_kept_ENV
	shopt -u inherit_errexit 2>/dev/null
	[[ $(declare -p HISTFILE 2>/dev/null) != 'declare -- '* ]] || HISTFILE=~/.bash_history
	[[ $(declare -p MAILCHECK 2>/dev/null) != 'declare -i '* ]] || MAILCHECK=60
}

_panemux_note_bin() {
	builtin hash panemux 2>/dev/null || return 0
	_panemux_bin=${BASH_CMDS[panemux]%/*}
	builtin hash -d panemux
}

# Debian's /etc/profile sets PATH anew, which would leave the session without `panemux notify`.
_panemux_restore_bin() {
	[[ ${_panemux_bin-} != /* ]] || builtin type -P panemux >/dev/null || builtin export PATH="${PATH:+$PATH:}$_panemux_bin" || :
	builtin unset _panemux_bin
}

# One command, so that all of it is parsed before the user's files can define aliases.
# A file's last status must not set off set -e or an ERR trap.
{
	if shopt -q login_shell; then
		_panemux_leave_posix
		_panemux_note_bin
		if [[ -e /etc/profile ]]; then . /etc/profile || :; fi
		if [[ -r ~/.bash_profile ]]; then
			. ~/.bash_profile || :
		elif [[ -r ~/.bash_login ]]; then
			. ~/.bash_login || :
		elif [[ -e ~/.profile ]]; then
			. ~/.profile || :
		fi
		{ _panemux_restore_bin; } 2>/dev/null
	elif [[ -e ~/.bashrc ]]; then
		. ~/.bashrc || :
	fi
	{ _panemux_add_hook "$(builtin trap -p DEBUG)"; } 2>/dev/null
}
