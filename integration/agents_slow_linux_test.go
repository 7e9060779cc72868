//go:build slow

package integration

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/integration/internal/mockmodel"
)

// A codingAgent says how to run one against the mock model, whose address replaces MODEL_URL.
type codingAgent struct {
	program            string
	args, env          []string // the task follows args
	configPath, config string
	command            mockmodel.Reply // for which it needs permission
	heading, hooksPath string          // of its hooks in docs/agents.md, and where they go
	hooksArgs          []string
}

const agentCommand = "touch made.txt"

var codingAgents = []codingAgent{
	{
		program: "codex", args: []string{"--no-daemon"},
		configPath: ".codex/config.toml",
		config: `model = "mock"
			model_provider = "mock"
			model_providers.mock = { name = "mock", base_url = "MODEL_URL/v1" }
			projects."PROJECT".trust_level = "trusted"`,
		command: mockmodel.Reply{Tool: "exec_command", Args: map[string]any{"cmd": agentCommand, "sandbox_permissions": "require_escalated"}},
		heading: "Codex", hooksPath: ".codex/hooks.json", hooksArgs: []string{"--dangerously-bypass-hook-trust"},
	},
	{
		program: "gemini", args: []string{"--prompt-interactive"},
		env:        []string{"GEMINI_API_KEY=mock", "GOOGLE_GEMINI_BASE_URL=MODEL_URL"},
		configPath: ".gemini/settings.json",
		config: `{"model": {"name": "gemini-2.5-pro"},
			"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}}}`,
		command: mockmodel.Reply{Tool: "run_shell_command", Args: map[string]any{"command": agentCommand}},
		heading: "Gemini CLI", hooksPath: ".gemini/settings.json",
	},
	{
		program: "opencode", args: []string{"--prompt"},
		env:        []string{"npm_config_offline=true"}, // With a plugin, it first tries for a minute to install a package.
		configPath: ".config/opencode/opencode.json",
		config: `{"model": "anthropic/claude-sonnet-4-5", "permission": {"bash": "ask"},
			"provider": {"anthropic": {"options": {"baseURL": "MODEL_URL/v1", "apiKey": "mock"}}}}`,
		command: mockmodel.Reply{Tool: "bash", Args: map[string]any{"command": agentCommand}},
		heading: "opencode", hooksPath: ".config/opencode/plugins/panemux.js",
	},
}

func TestRealAgentsAreSeenToWorkAskAndFinish(t *testing.T) {
	if os.Getenv(offlineVariable) == "" {
		rerunOffline(t)
		return
	}
	for _, agent := range codingAgents {
		for _, size := range []string{"120x40", "45x30"} {
			t.Run(agent.program+"/"+size, func(t *testing.T) {
				startAgent(t, agent, size, "").takeTurn(agent.command, agentCommand, "")
			})
		}
		t.Run(agent.program+"/hooks", func(t *testing.T) {
			startAgent(t, agent, "120x40", documentedHooks(t, agent.heading)).takeTurn(agent.command, "Permission needed", "Turn ended")
		})
	}
}

// documentedHooks returns the first block of code under a heading of the manual.
func documentedHooks(t *testing.T, heading string) string {
	manual, err := os.ReadFile("../docs/agents.md")
	harness.Check(t, err)
	block := regexp.MustCompile("(?s)\n### " + heading + "\n.*?```\\w+\n(.*?)```").FindSubmatch(manual)
	if block == nil {
		t.Fatalf("the manual has no hooks for %s", heading)
	}
	return string(block[1])
}

const offlineVariable = "PANEMUX_TEST_OFFLINE"

// rerunOffline runs this test again where there is only loopback, and where no process outlives it.
func rerunOffline(t *testing.T) {
	isolate := []string{"--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"}
	if exec.Command("unshare", append(isolate, "true")...).Run() != nil {
		t.Skip("there are no user namespaces here")
	}
	cmd := exec.CommandContext(t.Context(), "unshare", append(isolate, "sh", "-ec", `"$0" ip link set lo up; "$@"; exit`,
		harness.Need(t, "busybox"), os.Args[0], "-test.v", "-test.timeout=10m", "-test.run=^"+t.Name()+"$")...)
	cmd.Env = append(os.Environ(), offlineVariable+"=1")
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	harness.Check(t, err)
}

// An agentSession is a coding agent that has been given a task.
type agentSession struct {
	t           *testing.T
	server      *harness.Server
	model       mockmodel.Model
	id, project string
}

func startAgent(t *testing.T, agent codingAgent, size, hooks string) agentSession {
	program, _ := filepath.Abs("../.tools/agents/node_modules/.bin/" + agent.program)
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v; scripts/test-agents installs it", err)
	}
	model := mockmodel.New()
	api := httptest.NewServer(model)
	t.Cleanup(api.Close)
	s := agentSession{t: t, model: model, project: harness.TempDir(t), server: harness.Start(t)}

	fill := strings.NewReplacer("MODEL_URL", api.URL, "PROJECT", s.project).Replace
	files := map[string]string{agent.configPath: fill(agent.config)}
	if hooks != "" {
		if config, shared := files[agent.hooksPath]; shared { // Two JSON objects become one.
			hooks = strings.TrimSuffix(config, "}") + "," + strings.TrimPrefix(hooks, "{")
		}
		files[agent.hooksPath], agent.args = hooks, slices.Concat(agent.hooksArgs, agent.args)
	}
	for path, text := range files {
		path = filepath.Join(s.server.Home, path)
		harness.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		harness.Check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	args := []string{"--size", size, "--cwd", s.project, "--env", "PATH=" + filepath.Dir(s.server.Binary) + ":" + os.Getenv("PATH")}
	for _, setting := range agent.env {
		args = append(args, "--env", fill(setting))
	}
	args = append(append(args, "--", program), agent.args...)
	s.id = s.server.New(append(args, "Please tidy up")...)
	return s
}

// takeTurn has the agent ask to run a command, and finish. Its two marks must hold question and ending.
func (s agentSession) takeTurn(command mockmodel.Reply, question, ending string) {
	s.expectWork()

	s.model.Replies <- command
	replied := time.Now()
	s.expect("waiting", "waiting", question)
	s.t.Logf("waiting was seen %v after the model's reply", time.Since(replied).Round(time.Millisecond))

	s.server.Do("await", s.id, "--for", "Yes, proceed|Allow once") // A hook may run before the dialog is drawn.
	s.server.Do("send", s.id, "--key", "Enter")
	s.expectWork()

	s.model.Replies <- mockmodel.Reply{Text: "Done. Would you like to run the following command? (y/n)"}
	s.expect("idle", "finished", ending)
	_, err := os.Stat(filepath.Join(s.project, "made.txt"))
	harness.Check(s.t, err)
}

// expectWork waits until the agent waits for the model, so that the output of its start does not pass for work.
func (s agentSession) expectWork() {
	s.t.Helper()
	select {
	case <-s.model.Asked:
	case <-time.After(harness.Patience):
		s.t.Fatalf("the agent has not asked the model:\n%s", s.server.Do("capture", s.id))
	}
	s.expect("working", "", "")
}

// expect waits for a status, and for a mark whose message holds text. No reason means no mark.
func (s agentSession) expect(status, reason, text string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		info := s.server.Info(s.id)
		mark := info.Attention
		if info.Status == status && (mark == nil && reason == "" || mark != nil && mark.Reason == reason && strings.Contains(mark.Message, text)) {
			return nil
		}
		return fmt.Errorf("it is %s with the mark %+v, not %s with %q %q:\n%s", info.Status, mark, status, reason, text, s.server.Do("capture", s.id))
	})
}
