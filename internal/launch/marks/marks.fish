# panemux has fish read this after its own start-up files. It is rewritten if it changes.

# Percent-encodes its argument, and cuts it to fit an escape sequence.
function _panemux_encode
    set -l encoded (string escape --style=url -- $argv[1])
    if test (string length -- "$encoded") -gt 7800
        set encoded (string sub --length 7800 -- $encoded | string replace --regex '%[^%]?$' '')
    end
    printf '%s\n' "$encoded"
end

function _panemux_mark_prompt --on-event fish_prompt
    printf '\e]7;file://%s%s\a\e]133;A\a' "$hostname" (_panemux_encode $PWD)
end

function _panemux_mark_command --on-event fish_preexec
    printf '\e]133;C;cmdline_url=%s\a' (_panemux_encode $argv[1])
end

function _panemux_mark_end --on-event fish_postexec
    printf '\e]133;D;%s\a' $status
end
