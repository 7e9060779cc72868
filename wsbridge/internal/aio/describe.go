package aio

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// utilities are the programs that Describe looks for.
var utilities = []struct {
	category string
	names    []string
}{
	{"editors", []string{"vim", "nano", "emacs"}},
	{"files", []string{"tar", "unzip", "rsync", "rg", "jq"}},
	{"network", []string{"curl", "wget", "ssh"}},
	{"development", []string{"git", "make", "gcc", "go", "cargo", "npm", "pip", "uv", "docker"}},
}

// Describe tells of the machine. AIO Sandbox's samples start from its home_dir.
func (a *API) Describe(c *Call) error {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return err
	}
	name, release := unix.ByteSliceToString(system.Sysname[:]), unix.ByteSliceToString(system.Release[:])
	zone, _ := time.Now().Zone()
	home := a.service.Launcher.Files().Home()
	c.send(http.StatusOK, map[string]any{
		"success": true, "message": successMessage,
		"data":     fmt.Sprintf("panemux %s on %s %s", a.service.Version, name, release),
		"home_dir": home, "workspace": home, "version": a.service.Version,
		"detail": map[string]any{
			"system": map[string]any{
				"os": name, "os_version": release, "arch": unix.ByteSliceToString(system.Machine[:]),
				"user": userName(), "home_dir": home, "workspace": home,
				"timezone": zone, "occupied_ports": listeningPorts(),
			},
			"runtime": map[string]any{"python": installed("python3", "python"), "nodejs": installed("node")},
			"utils":   installedUtilities(),
		},
	})
	return nil
}

func userName() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return strconv.Itoa(os.Getuid())
}

// listeningPorts is empty on a system without /proc.
func listeningPorts() []string {
	const listening = 10 // TCP_LISTEN
	var ports []uint64
	if proc, err := procfs.NewDefaultFS(); err == nil {
		v4, _ := proc.NetTCP()  //nolint:staticcheck // netlink is faster, but this is asked for rarely
		v6, _ := proc.NetTCP6() //nolint:staticcheck // likewise
		for _, socket := range append(v4, v6...) {
			if socket.St == listening {
				ports = append(ports, socket.LocalPort)
			}
		}
	}
	slices.Sort(ports)
	texts := []string{}
	for _, port := range slices.Compact(ports) {
		texts = append(texts, strconv.FormatUint(port, 10))
	}
	return texts
}

type tool struct {
	Name string `json:"name"`
	Path string `json:"bin"`
}

func installed(names ...string) []tool {
	tools := []tool{}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			tools = append(tools, tool{name, path})
		}
	}
	return tools
}

func installedUtilities() (categories []map[string]any) {
	for _, group := range utilities {
		categories = append(categories, map[string]any{"category": group.category, "tools": installed(group.names...)})
	}
	return categories
}
