# panemux has zsh read this as its .zshenv. It is rewritten if it changes.
# With ZDOTDIR put back, zsh goes on to the user's other files by itself.

if (( ${+_panemux_kept_ZDOTDIR} )); then
	ZDOTDIR=$_panemux_kept_ZDOTDIR
	unset _panemux_kept_ZDOTDIR
else
	unset ZDOTDIR
fi

# Percent-encodes $1 into the caller's variable "encoded", and cuts it to fit an escape sequence.
_panemux_encode() {
	emulate -L zsh -o extended_glob +o multibyte
	local MATCH MBEGIN MEND
	encoded=${${1[1,7800]}//(#m)[^A-Za-z0-9\/._~-]/%${(l:2::0:)$(( [##16] #MATCH & 255 ))}}
	(( $#encoded <= 7800 )) || encoded=${${encoded[1,7800]}%\%*}
}

# A prompt variable holds our mark only while no command runs, or is not exported, so no program inherits one.
_panemux_mark_prompt() {
	{
		local last=$? percent=$options[prompt_percent] encoded
		emulate -L zsh +o all_export +o xtrace
		_panemux_encode $PWD
		# Standard input is still the terminal after `exec >log`.
		builtin printf '\e]133;D;%s\a\e]7;file://%s%s\a\e]133;A\a' $last "$HOST" "$encoded" >&0
		_panemux_restore_prompts
		[[ $percent == off || $PS1 == *% || ${(t)PS1} == *readonly* ]] || PS1+=$'%{\e]133;B\a%}'
		return 0
	} 2>/dev/null
}

_panemux_mark_command() {
	{
		local percent=$options[prompt_percent] encoded
		emulate -L zsh +o all_export +o xtrace
		_panemux_encode "${1:-$3}"
		builtin printf '\e]133;C;cmdline_url=%s\a' "$encoded" >&0
		_panemux_restore_prompts
		# Zsh prints this, and a row of spaces, before any hook runs. They are not the command's output.
		if [[ $percent == on && ${(t)PROMPT_EOL_MARK} != *(export|readonly)* ]]; then
			typeset -g PROMPT_EOL_MARK=$'%{\e]133;D;%?\a%}'${PROMPT_EOL_MARK-%B%S%#%s%b}
		fi
		return 0
	} 2>/dev/null
}

_panemux_restore_prompts() {
	local end=$'%{\e]133;B\a%}' done=$'%{\e]133;D;%?\a%}'
	[[ $PS1 != *$end* ]] || PS1=${PS1//$end}
	if [[ $PROMPT_EOL_MARK == $done'%B%S%#%s%b' ]]; then
		unset PROMPT_EOL_MARK
	elif [[ $PROMPT_EOL_MARK == $done* ]]; then
		PROMPT_EOL_MARK=${PROMPT_EOL_MARK#$done}
	fi
}

_panemux_add_hooks() {
	{
		typeset -ga precmd_functions preexec_functions
		precmd_functions+=(_panemux_mark_prompt)
		preexec_functions+=(_panemux_mark_command)
		_panemux_mark_prompt
	} 2>/dev/null
}

# This runs just before the first prompt, so the user's files may set the lists of hooks as they like.
sched +0 _panemux_add_hooks 2>/dev/null

if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
	source "${ZDOTDIR-$HOME}/.zshenv"
fi
