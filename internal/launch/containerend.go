package launch

// endInContainer runs in the container's sh, with builtins and sleep alone. It ends what closing a session
// ends on the host: the Unix session of each program that has an argument in its environment, and those of its descendants.
const endInContainer = `exec 2>/dev/null
variables=$* sessions=' '
describe() {
	read -r stat <"/proc/$1/stat" || return
	set -- ${stat##*) }
	parent=$2 session=$4 terminal=$5
	[ "$1" != Z ]
}
has_variable() {
	while read -r line || [ -n "$line" ]; do
		for variable in $variables; do
			case $line in *"$variable"*) return 0 ;; esac
		done
	done <"/proc/$1/environ"
	return 1
}
doomed() { case $sessions in *" $1 "*) ;; *) return 1 ;; esac; }
find_members() {
	members= known=$sessions
	for pid in [0-9]*; do
		describe "$pid" || continue
		own=$session
		if doomed "$own"; then
			members="$members $pid"
		elif describe "$parent" && doomed "$session"; then
			sessions="$sessions$own "
		fi
	done
	[ "$sessions" = "$known" ] || find_members
	[ -n "$members" ]
}
cd /proc || exit
for pid in [0-9]*; do
	if describe "$pid" && [ "$session" = "$pid" ] && [ "$terminal" != 0 ] && has_variable "$pid" && ! has_variable "$parent"; then
		sessions="$sessions$pid "
	fi
done
find_members || exit 0
kill -HUP $members
kill -CONT $members
for _ in 1 2 3 4 5 6 7 8 9 10; do
	find_members || exit 0
	sleep 0.1
done
for _ in 1 2 3 4 5 6 7 8 9 10; do
	find_members || exit 0
	kill -KILL $members
done
exit 0`

// EndInContainer hangs up on the programs that were started in container with a terminal and with one of
// variables, each a NAME=value with no space. It does so to their descendants too, and kills those that stay
// for a second. Ending the engine's client does none of that.
func EndInContainer(container string, variables []string) error {
	l, err := New(Config{}) // no setting bears on it, and whoever stops a server has none
	if err != nil {
		return err
	}
	engine, err := l.engineRunning(container)
	if err != nil {
		return err
	}
	_, err = l.askEngine(engine, append([]string{"exec", container, "sh", "-c", endInContainer, "sh"}, variables...)...)
	return err
}
