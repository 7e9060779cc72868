package integration

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/wsbridge"
)

// The powers below are written out by hand, apart from package keys, which they check.
// "login" is getting in at all, "list" is asking what there is, and "view" is seeing the target session.
// "blind" is no power: to such a persona the target does not exist, and being told so counts as a refusal.
const (
	guestPowers    = "login list pty"
	watcherPowers  = guestPowers + " view"
	shellPowers    = "login list view exec files metrics"
	limitedPowers  = shellPowers + " pty type create manage forward listen agent sockets"
	memberPowers   = limitedPowers + " share shares push proxy host"
	ownerPowers    = memberPowers + " keys administer"
	outsiderPowers = guestPowers + " shares push blind"
)

// A persona is a kind of identity.
type persona struct {
	name   string
	powers string
	flags  string // of the server
	arrive func(*stage) visitor
}

var personas = []persona{
	{"local socket", ownerPowers, "", byLocalSocket},

	{"no token", "", "", byToken(func(*stage) string { return "" })},
	{"wrong token", "", "", byToken(func(*stage) string { return "pmx_WRONG" })},
	{"revoked share", "", "", byToken((*stage).revokedShare)},
	{"owner's token", ownerPowers, "", byToken(func(*stage) string { return harness.Token })},
	{"named token", ownerPowers, "", byToken(namedToken())},
	{"expiring token", memberPowers, "", byToken(namedToken("--expires=1d"))},
	{"watcher's token", watcherPowers, "", byToken(namedToken("--role=watcher"))},
	{"watcher's cookie", watcherPowers, "", byCookie(namedToken("--role=watcher"))},
	{"guest's link", watcherPowers, "", byToken(shareToken())},
	{"writing guest's link", watcherPowers + " type", "", byToken(shareToken("--write"))},
	{"writing guest's tickets", watcherPowers + " type", "", byTickets(shareToken("--write"))},
	{"another session's link", guestPowers, "", byToken((*stage).shareOfAnother)},
	{"host's token", "join", "", byToken((*stage).hostToken)},
	{"scoped token", outsiderPowers, "", byToken(namedToken("--hosts=*"))},
	{"scoped token's tickets", outsiderPowers, "", byTickets(namedToken("--hosts=*"))},

	{"unknown key", "", "", byKey(func(*stage, string) {})},
	{"owner's key", ownerPowers, "", byKey(listedWith(""))},
	{"watcher's key", watcherPowers, "", byKey(namedKey("--role=watcher"))},
	{"scoped key", outsiderPowers, "", byKey(namedKey("--hosts=*"))},
	{"key with restrict", shellPowers, "", byKey(listedWith("restrict"))},
	{"key with from", limitedPowers, "", byKey(listedWith(`from="127.0.0.1"`))},
	{"key from elsewhere", "", "", byKey(listedWith(`from="192.0.2.1"`))},
	{"key with permits", shellPowers + " pty type create manage agent", "", byKey(listedWith(`permitopen="localhost:1",permitlisten="1"`))},
	{"key with command", "login", "", byKey(listedWith(`restrict,command="echo ` + forcedOutput + `; exit 1"`))},
	{"certificate", ownerPowers, "", byCertificate("ann")},
	{"another's certificate", "", "", byCertificate("bob")},
	{"guest's key", watcherPowers, "", byKey((*stage).shareWithKey)},
	{"guest's user name", watcherPowers, "", byUserName(shareToken())},
	{"writing guest's user name", watcherPowers + " type", "", byUserName(shareToken("--write"))},
	{"another session's user name", guestPowers, "", byUserName((*stage).shareOfAnother)},
	{"owner's token as user name", "", "", byUserName(namedToken())},
	{"host's token as user name", "", "", byUserName((*stage).hostToken)},

	{"person", memberPowers + " keys", "", byCompanyLogin("owner@example.com")},
	{"watching person", watcherPowers + " keys", "", byCompanyLogin("watcher@example.com")},
	{"person's key", memberPowers + " keys", "", byKey(ownKeyOf("owner@example.com"))},
	{"scoped person's key", outsiderPowers + " keys", "", byKey(ownKeyOf("far@example.com"))},

	{"read-only, local socket", ownerPowers, "--read-only", byLocalSocket},
	{"read-only, owner's token", watcherPowers + " metrics", "--read-only", byToken(namedToken())},
	{"read-only, owner's key", watcherPowers, "--read-only", byKey(listedWith(""))},
	{"read-only, writing guest", watcherPowers, "--read-only", byToken(shareToken("--write"))},
	{"sandbox, owner's key", ownerPowers, "--sandbox", byKey(listedWith(""))},
	{"sandbox, key with from", limitedPowers, "--sandbox", byKey(listedWith(`from="127.0.0.1"`))},
	{"sandbox, writing guest", watcherPowers + " type", "--sandbox", byUserName(shareToken("--write"))},
	{"no-auth, no token", ownerPowers, "--no-auth", byToken(func(*stage) string { return "" })},
	{"no-auth, unknown key", "", "--no-auth", byKey(func(*stage, string) {})},
}

// hubPersonas come to a hub, and aim at its host. The flags are the host's.
var hubPersonas = []persona{
	{"owner's token", ownerPowers, "", byToken(namedToken())},
	{"expiring token", memberPowers, "", byToken(namedToken("--expires=1d"))},
	{"watcher's cookie", watcherPowers, "", byCookie(namedToken("--role=watcher"))},
	{"guest's link", watcherPowers, "", byToken(shareToken())},
	{"writing guest's user name", watcherPowers + " type", "", byUserName(shareToken("--write"))},
	{"another session's link", guestPowers, "", byToken((*stage).shareOfAnother)},
	{"another host's token", "", "", byToken((*stage).hostToken)},
	{"key with restrict", shellPowers, "", byKey(listedWith("restrict"))},
	{"key with command", "login", "", byKey(listedWith(`restrict,command="echo ` + forcedOutput + `; exit 1"`))},
	{"scoped token", memberPowers, "", byToken(namedToken("--hosts=f?r"))},
	{"scoped watcher's key", watcherPowers, "", byKey(namedKey("--role=watcher", "--hosts=far"))},
	{"token for another host", "shares blind", "", byToken(namedToken("--hosts=capped"))},
	{"scoped person", limitedPowers + " share shares proxy host", "", byCompanyLogin("far@example.com")},

	{"jump, owner's key", ownerPowers, "", byJump(byKey(listedWith("")))},
	{"jump, certificate", ownerPowers, "", byJump(byCertificate("ann"))},
	{"jump, key with no-pty", shellPowers + " forward listen agent sockets", "", byJump(byKey(listedWith("no-pty")))},
	{"jump, key with restrict", "", "", byJump(byKey(listedWith("restrict")))},
	{"jump, scoped key", memberPowers, "", byJump(byKey(namedKey("--hosts=far")))},
	{"jump, key for another host", "", "", byJump(byKey(namedKey("--hosts=capped")))},
	{"jump, person's key", limitedPowers + " proxy host", "", byJump(byKey(ownKeyOf("far@example.com")))},
	{"jump, watcher's key", "", "", byJump(byKey(namedKey("--role=watcher")))},
	{"jump, guest's key", "", "", byJump(byKey((*stage).shareWithKey))},

	{"capped, owner's token", watcherPowers + " hub", "--join-role=watcher", byToken(namedToken())},
	{"capped, writing guest", watcherPowers, "--join-role=watcher", byToken(shareToken("--write"))},
	{"capped, jump", watcherPowers, "--join-role=watcher", byJump(byKey(listedWith("")))},
}

// In the rows, $ID is the target session, $DEAD one that has exited, $SHARE a share of the target,
// $NEW an unused name, $FILE a file and $PORT a web server of the test's. They are tried in order.

var verbRows = []struct{ needs, line string }{
	{"list", "help"},
	{"list", "identity"},
	{"list", "list"},
	{"list", "hosts"},
	{"list", "events --snapshot"},
	{"view", "capture $ID"},
	{"view", "logs $ID"},
	{"view", "logs $ID --text --tail 1"},
	{"view", "search ^ $ID"},
	{"view", "commands $ID"},
	{"list", "list --all"},
	{"view", "await $ID --for ."},
	{"view", "attach $ID"},
	{"view", "recording $ID"},
	{"view", "layout $ID"},
	{"type", "run $ID -- true " + typedText},
	{"type", "send $ID --enter :" + typedText},
	{"create", "new -d -- true"},
	{"create", "attach --create $NEW"},
	{"create", "pair $ID"},
	{"create", "respawn $DEAD"},
	{"list", "mcp"},
	{"files", "write-file $FILE a"},
	{"files", "read-file $FILE"},
	{"share", "share $ID"},
	{"shares", "shares"},
	{"push", "push list"},
	{"share", "revoke $SHARE"},
	{"keys", "key list"},
	{"administer", "logins"},
	{"administer", "token add $NEW"},
	{"manage", "modify $ID --size 90x30"},
	{"manage", "notify --id $ID hello"},
	{"manage", "modify $ID --seen"},
	{"manage", "new -d --beside $ID -- cat"},
	{"manage", "layout $ID --even"},
	{"manage", "layout $ID --alone"},
	{"manage", "kick $ID"},
	{"manage", "close $ID"},
	{"manage", "close --forget $ID"},
}

// escapeRows are for a server with --sandbox. $HOST is the target's paired shell on the host, and $NET a session with the network.
var escapeRows = []struct{ needs, line string }{
	{"host", "pair $ID --host"},
	{"host", "attach $HOST"},
	{"host", "send $HOST --enter :"},
	{"host", "run $NET -- true"},
	{"host", "pair $NET"},
	{"host", "new -d --network"},
	{"host", "new -d --like $HOST"},
	{"host", "new -d --like $NET"},
	{"host", "new -d --beside $HOST"},
	{"host", "close $HOST"},
	{"host", "close $NET"},
}

type routeRow struct{ needs, pattern, path, body string }

var routeRows = []routeRow{
	{"", "GET /{$}", "/", ""},
	{"", "GET /s/{id}", "/s/$ID", ""},
	{"", "GET /s/{host}/{id}", "/s/far/$ID", ""},
	{"", "GET /app/{file...}", "/app/main.js", ""},
	{"", "GET /service-worker.js", "", ""},
	{"", "GET /terminal", "/terminal?session_id=$ID", ""},
	{"", "GET /healthz", "", ""},
	{"", "GET /readyz", "", ""},
	{"", "POST /login", "", `{"token":"` + harness.Token + `"}`},
	{"", "GET /login-options", "", ""},
	{"", "GET /oidc-login", "", ""},
	{"", "GET /oidc-callback", "", ""},
	{"login", "GET /login", "", ""},
	{"ticket", "POST /tickets", "", ""},
	{"login", "GET /v1/mux", "", ""},
	{"token", "POST /mcp", "", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`},
	{"metrics", "GET /metrics", "", ""},
	{"proxy", "/proxy/", "/proxy/$PORT/", ""},
	{"proxy", "/absproxy/", "/absproxy/$PORT/", ""},
	{"join", "GET /v1/join", "", ""},
	{"files", "GET /v1/sandbox", "", ""},
	{"files", "POST /v1/file/write", "", `{"file":"$FILE","content":"a"}`},
	{"files", "POST /v1/file/read", "", `{"file":"$FILE"}`},
	{"files", "POST /v1/file/replace", "", `{"file":"$FILE","old_str":"a","new_str":"b"}`},
	{"files", "POST /v1/file/search", "", `{"file":"$FILE","regex":"b"}`},
	{"files", "POST /v1/file/find", "", `{"path":".","glob":"*"}`},
	{"files", "POST /v1/file/list", "", `{"path":"."}`},
	{"files", "POST /v1/file/upload", "", "--b\r\nContent-Disposition: form-data; name=file; filename=up\r\n\r\na\r\n--b--\r\n"},
	{"files", "GET /v1/file/download", "/v1/file/download?path=$FILE", ""},
	{"list", "GET /v1/shell/sessions", "", ""},
	{"list", "GET /v1/shell/sessions/stats", "", ""},
	{"view", "GET /v1/logs/{id}", "/v1/logs/$ID", ""},
	{"view", "POST /v1/shell/view", "", `{"id":"$ID"}`},
	{"view", "POST /v1/shell/wait", "", `{"id":"$ID","seconds":0}`},
	{"type", "POST /v1/shell/exec", "", `{"id":"$ID","command":"true ` + typedText + `"}`},
	{"type", "POST /v1/shell/write", "", `{"id":"$ID","input":": ` + typedText + `","press_enter":true}`},
	{"view", "GET /v1/shell/ws", "/v1/shell/ws?session_id=$ID", ""},
	{"create", "GET /v1/shell/ws", "", ""},
	{"create", "POST /v1/shell/exec", "", `{"command":"true"}`},
	{"files", "POST /v1/shell/exec", "", `{"id":"$ID","command":"true","exec_dir":"/"}`},
	{"create", "POST /v1/shell/sessions/create", "", `{}`},
	{"create token", "GET /v1/shell/terminal-url", "", ""},
	{"manage", "POST /v1/shell/sessions/update", "", `{"id":"$ID"}`},
	{"manage", "POST /v1/shell/kill", "", `{"id":"$ID"}`},
	{"manage", "DELETE /v1/shell/sessions/{id}", "/v1/shell/sessions/$DEAD", ""},
	{"manage", "DELETE /v1/shell/sessions", "", ""},

	// Last, since it ends a cookie.
	{"", "POST /logout", "", ""},
}

// sshRows are the channel types and requests of SSH. Nobody has the power "never".
var sshRows = []struct {
	needs, name string
	try         func(*sshVisitor) error
}{
	{"exec", "session: exec", func(v *sshVisitor) error { return v.runToEnd("exec", "true") }},
	{"exec", "session: shell", func(v *sshVisitor) error { return v.runToEnd("shell", "") }},
	{"files", "session: sftp", func(v *sshVisitor) error { return v.runToEnd("subsystem", "sftp") }},
	{"view", "session: a session as subsystem", (*sshVisitor).attachAsSubsystem},
	{"pty", "session: pty-req", (*sshVisitor).requestPTY},
	{"agent", "session: auth-agent-req", func(v *sshVisitor) error { return v.requestOnChannel("auth-agent-req@openssh.com", nil) }},
	{"never", "session: x11-req", func(v *sshVisitor) error { return v.requestOnChannel("x11-req", nil) }},
	{"forward", "direct-tcpip", func(v *sshVisitor) error { return closing(v.client.Dial("tcp", "127.0.0.1:"+v.expand("$PORT"))) }},
	{"sockets", "direct-streamlocal", func(v *sshVisitor) error { return closing(v.client.Dial("unix", v.socket)) }},
	{"never", "direct-streamlocal to the local door", (*sshVisitor).dialLocalDoor},
	{"listen", "tcpip-forward", func(v *sshVisitor) error { return closing(v.client.Listen("tcp", "127.0.0.1:0")) }},
	{"sockets", "streamlocal-forward", func(v *sshVisitor) error { return closing(v.client.ListenUnix(v.socket + v.expand("$NEW"))) }},
	{"never", "forwarded-tcpip", func(v *sshVisitor) error { return v.openChannel("forwarded-tcpip") }},
	{"never", "auth-agent", func(v *sshVisitor) error { return v.openChannel("auth-agent@openssh.com") }},
	{"never", "x11", func(v *sshVisitor) error { return v.openChannel("x11") }},
	{"never", "tun", func(v *sshVisitor) error { return v.openChannel("tun@openssh.com") }},
}

func TestEveryVerbAndRouteHasAPermissionRow(t *testing.T) {
	for _, name := range verbs.Names() {
		if !slices.ContainsFunc(verbRows, func(row struct{ needs, line string }) bool { return strings.Fields(row.line)[0] == name }) {
			t.Errorf("the verb %s has no row in verbRows", name)
		}
	}
	for _, route := range wsbridge.Routes() {
		pattern := strings.TrimPrefix(route.Pattern, "/hosts/{host}") // Each row is tried there too.
		if pattern != "/" && !slices.ContainsFunc(routeRows, func(row routeRow) bool { return row.pattern == pattern }) {
			t.Errorf("the route %s has no row in routeRows", route.Pattern)
		}
	}
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	provider, servers := harness.NewProvider(t), map[string]*harness.Server{}
	for _, p := range personas {
		if p.flags == "--sandbox" && runtime.GOOS != "linux" {
			continue
		}
		if servers[p.flags] == nil {
			servers[p.flags] = startForPersonas(t, provider, p.flags)
		}
		t.Run(p.name, func(t *testing.T) {
			st := newStage(t, servers[p.flags], p)
			st.provider = provider
			v := p.arrive(st)
			defer st.checkUntouched(st.sessionIDs())
			if v, ok := v.(*sshVisitor); ok {
				for _, row := range sshRows {
					st.judge(row.name, row.needs, v.attempt(row.try))
				}
			}
			rows := verbRows
			if st.sandboxed {
				rows = slices.Concat(escapeRows, rows)
			}
			for _, row := range rows {
				st.judge(row.line, row.needs, v.verb(strings.Fields(st.expand(row.line))))
			}
			if v, ok := v.(*webVisitor); ok {
				if st.may("manage") {
					st.setUp() // the verbs have closed the target
				}
				for _, row := range routeRows {
					if p.flags == "--no-auth" && strings.Contains(row.pattern, "oidc") { // The two cannot go together.
						continue
					}
					st.judge(row.pattern+" "+row.path, row.needs, v.route(row))
				}
			}
		})
	}
}

func TestPermissionsThroughAHub(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	provider := harness.NewProvider(t)
	hub, hosts := startForPersonas(t, provider, ""), map[string]string{"": "far", "--join-role=watcher": "capped"}
	servers := map[string]*harness.Server{}
	for flags, name := range hosts {
		servers[name] = hub.Join(name, strings.Fields(flags)...)
	}
	for _, p := range hubPersonas {
		t.Run(p.name, func(t *testing.T) {
			st := newHubStage(t, hub, servers[hosts[p.flags]], p, hosts[p.flags])
			st.provider = provider
			v := p.arrive(st)
			defer st.checkUntouched(st.sessionIDs())
			if v, ok := v.(*sshVisitor); ok && st.jumped {
				for _, row := range sshRows {
					st.judge(row.name, row.needs, v.attempt(row.try))
				}
			}
			for _, row := range verbRows {
				args := strings.Fields(st.expand(row.line))
				switch ofHub := slices.Contains([]string{"share", "shares", "revoke", "layout"}, args[0]); {
				case ofHub && (st.may("hub") || st.jumped && args[0] == "revoke"): // The hub's own, whatever its host allows.
					continue
				case !ofHub && !strings.Contains(row.line, "$ID") && !strings.Contains(row.line, "$DEAD"):
					args = slices.Insert(args, 1, "--on="+st.host)
				}
				st.judge(row.line, row.needs, v.verb(args))
			}
			if v, ok := v.(*webVisitor); ok {
				if st.may("manage") {
					st.setUp()
				}
				v.tryHostsRoutes()
			}
		})
	}
}
