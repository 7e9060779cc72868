package integration

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func (c aioClient) path(name string) string { return filepath.Join(c.server.Home, name) }

func (c aioClient) wantFile(name, want string) {
	c.t.Helper()
	if got, err := os.ReadFile(c.path(name)); err != nil || string(got) != want {
		c.t.Fatalf("%s holds %.100q (%v), want %.100q", name, got, err, want)
	}
}

func (c aioClient) file(route string, pairs ...any) aioJSON {
	c.t.Helper()
	return c.call("POST /v1/file/"+route, pairs...)
}

// uploadForm has the path after the file, as the SDK sends it.
func uploadForm(filename, content, path string) (body []byte, contentType string) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	part, _ := form.CreateFormFile("file", filename)
	_, _ = io.WriteString(part, content)
	_ = form.WriteField("path", path)
	_ = form.Close()
	return buffer.Bytes(), "Content-Type: " + form.FormDataContentType()
}

func (c aioClient) upload(filename, content, path string) aioJSON {
	c.t.Helper()
	body, contentType := uploadForm(filename, content, path)
	return c.send("POST /v1/file/upload", 200, bytes.NewReader(body), contentType)
}

func TestAIOTextFiles(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	const name = "new dir/é.txt"
	c.file("write", "file", name, "content", "one \"<\r\ntwo", "trailing_newline", true).want("data.file", c.path(name), "data.bytes_written", 12)
	c.file("write", "file", c.path(name), "content", "one more", "append", true, "leading_newline", true)
	c.file("read", "file", name).want("data.content", "one \"<\r\ntwo\n\none more", "data.line_count", 4)
	c.file("read", "file", name, "start_line", 1, "end_line", 2).want("data.content", "two\n")
	c.file("search", "file", name, "regex", `^one.*[<e]$`).want("data.matches", `[one "< one more]`, "data.line_numbers", "[0 3]")
	c.file("replace", "file", name, "old_str", "one", "new_str", "1").want("data.replaced_count", 2)
	c.file("replace", "file", name, "old_str", "absent", "new_str", "").want("data.replaced_count", 0)
	c.wantFile(name, "1 \"<\r\ntwo\n\n1 more")

	c.file("write", "file", "binary", "content", "AP8=", "encoding", "base64")
	c.file("write", "file", "binary", "content", "é", "encoding", "raw", "append", true)
	c.file("write", "file", "binary", "content", "not base64", "encoding", "base64").want("data.error_type", "decode_error")
	c.file("write", "file", "binary", "content", "€", "encoding", "raw").want("data.error_type", "decode_error")
	c.wantFile("binary", "\x00\xff\xe9")

	harness.Check(t, syscall.Mkfifo(c.path("pipe"), 0o600))
	for file, kind := range map[string]string{
		"absent": "not_found", "binary": "decode_error", "new dir": "invalid_target", "pipe": "invalid_target", "": "invalid_path", "a\x00": "invalid_path",
	} {
		c.file("read", "file", file).want("success", false, "data.error_type", kind, "data.operation", "read")
		c.file("search", "file", file, "regex", "x").want("success", false, "data.error_type", kind)
	}
	c.file("write", "file", "pipe", "content", "").want("data.error_type", "invalid_target")
	c.file("read", "file", "absent").want("data.errno_name", "ENOENT")
	c.file("read", "file", name, "sudo", true).want("data.error_type", "permission_denied")
	c.send("POST /v1/file/search", 422, strings.NewReader(`{"file":"binary","regex":"("}`)).want("detail.0.loc", "[body regex]")
}

func TestAIOListsAndFinds(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	for name, content := range map[string]string{"a.py": "123", "B.txt": "1", ".hidden.py": "", "sub/c.py": "", "sub/deep/d.py": ""} {
		c.file("write", "file", "tree/"+name, "content", content)
	}
	harness.Check(t, os.Symlink(".", c.path("tree/sub/loop")))
	harness.Check(t, os.Chmod(c.path("tree/a.py"), 0o750))
	list := func(pairs ...any) aioJSON { return c.file("list", append(pairs, "path", "tree")...) }

	list("include_permissions", true).want("data.total_count", 4, "data.directory_count", 1, "data.files.2.name", "B.txt",
		"data.files.1.path", c.path("tree/a.py"), "data.files.1.size", 3, "data.files.1.extension", ".py", "data.files.1.permissions", "750")
	list("sort_by", "size", "sort_desc", true, "include_size", false).want("data.files.0.name", "a.py", "data.files.0.size", nil)
	list("recursive", true, "show_hidden", false, "file_types", []string{".py"}).want("data.file_count", 3, "data.directory_count", 3)
	list("recursive", true, "max_depth", 2).want("data.file_count", 4)
	c.file("list", "path", "tree/a.py").want("data.error_type", "invalid_target")

	for glob, want := range map[string]string{
		"*.py": "[.hidden.py a.py sub/c.py sub/deep/d.py]", "sub/*.py": "[sub/c.py]", "**/[ad].py": "[a.py sub/deep/d.py]", "*.go": "[]",
	} {
		if got := strings.ReplaceAll(c.file("find", "path", "tree", "glob", glob).text("data.files"), c.path("tree")+"/", ""); got != want {
			t.Errorf("%s finds %s, want %s", glob, got, want)
		}
	}
}

func TestAIOTransfers(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	const name = `up/pa"gé.html`
	c.upload(filepath.Base(name), "<script>", "up/").want("data.file_path", c.path(name), "data.file_size", 8)
	c.upload("../plain", "", "").want("data.file_path", c.path("plain"))

	download := "v1/file/download?path=" + url.QueryEscape(name)
	h := c.get(download+"&change_policy=abort").want(200, "<script>").Header
	if h.Get("Content-Type") != "application/octet-stream" || h.Get("X-Content-Type-Options") != "nosniff" ||
		h.Get("Content-Disposition") != "attachment; filename*=utf-8''pa%22g%C3%A9.html" {
		t.Errorf("headers: %v", h)
	}
	c.get(download, "Range: bytes=3-").want(206, "ript>")
	c.get("v1/file/download?path=absent").want(404, "no such file")
	c.get("v1/file/download?path=up").want(400, "directory")
	c.get("v1/file/download").want(422, "path")

	// A file too large for the socket's buffers is still being read when it changes.
	harness.Check(t, os.Truncate(c.path("plain"), 1<<30))
	resp := c.open("GET", "v1/file/download?path=plain&change_policy=abort", nil)
	defer resp.Body.Close()
	c.file("write", "file", "plain", "content", "x", "append", true)
	if n, err := io.Copy(io.Discard, resp.Body); err == nil {
		t.Errorf("the download of a changed file ended well, after %d bytes", n)
	}
}

func TestAIOWritesKeepLinksAndModes(t *testing.T) {
	t.Parallel()
	c := startAIO(t)
	harness.Check(t, os.Symlink("script", c.path("link")))
	c.file("write", "file", "link", "content", "through a dangling link")
	harness.Check(t, os.Chmod(c.path("script"), 0o751))
	c.upload("x", "uploaded", "link")
	c.file("replace", "file", "link", "old_str", "up", "new_str", "re")
	c.wantFile("script", "reloaded")
	script, _ := os.Stat(c.path("script"))
	link, _ := os.Lstat(c.path("link"))
	if script.Mode() != 0o751 || link.Mode().Type() != fs.ModeSymlink {
		t.Errorf("the script is %v and the link %v", script.Mode(), link.Mode())
	}
}

func TestAIOStaysInsideTheSandbox(t *testing.T) {
	t.Parallel()
	s := harness.Prepare(t)
	inside := filepath.Join(s.Home, "work")
	harness.Check(t, os.Mkdir(inside, 0o700))
	harness.Check(t, os.WriteFile(filepath.Join(s.Home, "outside"), []byte("old"), 0o600))
	harness.Check(t, os.Symlink("../outside", filepath.Join(inside, "link")))
	s.Start("--sandbox", "--workspace="+inside)
	c := aioClient{ownerHTTPClient(t, s.URL), s}

	for _, name := range []string{"link", "../outside", "../new/file"} {
		c.file("read", "file", name).want("data.error_type", "permission_denied")
		c.file("write", "file", name, "content", "new").want("data.error_type", "permission_denied")
		c.upload("x", "new", name).want("data.error_type", "permission_denied")
		c.get("v1/file/download?path="+name).want(403, "")
	}
	c.wantFile("outside", "old")
	c.file("write", "file", "sub/file", "content", "shared")
	c.file("list", "path", ".", "recursive", true).want("data.total_count", 3)
	c.call(aioExec, "id", "job", "command", "sleep 600", "hard_timeout", 0.01).want("data.status", "hard_timeout")
	c.call(aioExec, "id", "job", "command", "cat file", "exec_dir", "sub").want("data.output", "shared")
}

func TestAIOFailedWritesLeaveTheOldFile(t *testing.T) {
	t.Parallel()
	s := harness.Prepare(t)
	serve := exec.Command("bash", "-c", `ulimit -f 2048; exec "$0" serve`, s.Binary) // as a disk that fills at 2 MiB
	serve.Env = s.Env
	s.StartCommand(serve)
	c := aioClient{ownerHTTPClient(t, s.URL), s}
	c.file("write", "file", "dir/precious", "content", "old")

	huge := strings.Repeat("x", 2<<20+1)
	c.file("write", "file", "dir/precious", "content", huge).want("data.error_type", "no_space_left")
	c.file("write", "file", "dir/precious", "content", huge, "append", true).want("data.error_type", "no_space_left")
	c.file("replace", "file", "dir/precious", "old_str", "l", "new_str", huge).want("data.error_type", "no_space_left")
	c.upload("x", huge, "dir/precious").want("data.error_type", "no_space_left")
	body, contentType := uploadForm("precious", "new content", "dir")
	address, _ := url.Parse(s.URL)
	for _, cut := range []int{bytes.Index(body, []byte("content\r")), bytes.LastIndex(body, []byte("Content-Disp")), len(body) - 10} {
		conn, err := net.Dial("tcp", address.Host)
		harness.Check(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST /v1/file/upload?token=%s HTTP/1.0\r\nHost: localhost\r\n%s\r\nContent-Length: %d\r\n\r\n%s",
			harness.Token, contentType, len(body), body[:cut])
		harness.Check(t, conn.(*net.TCPConn).CloseWrite())
		if reply, err := io.ReadAll(conn); !bytes.Contains(reply, []byte("cut short")) {
			t.Errorf("an upload dropped after %d bytes got %s, %v", cut, reply, err)
		}
	}
	c.wantFile("dir/precious", "old")
	c.file("list", "path", "dir").want("data.total_count", 1)
}

func TestAIODocumentedCurlLine(t *testing.T) {
	t.Parallel()
	page, err := aioReference("aio-shell-terminal.txt")
	if err != nil {
		t.Skipf("AIO Sandbox's page is not here: %v", err)
	}
	line := regexp.MustCompile(`(?s)curl -X POST .*?}'`).Find(page)

	// The line names a fixed file, which may be someone's, and a fixed port, which curl is told to redirect.
	const fixed = "/tmp/test.txt"
	file, err := os.OpenFile(fixed, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		t.Skipf("cannot have %s: %v", fixed, err)
	}
	defer os.Remove(fixed)
	file.Close()
	c := startAIO(t, "--no-auth")
	c.call(aioExec, "command", `echo "Hello World" > `+fixed)
	address, _ := url.Parse(c.base)
	curl := exec.Command("sh", "-c", `curl() { command curl --connect-to "::$0" "$@"; }; `+string(line), address.Host)
	curl.Env = c.server.Env
	if reply := harness.Output(t, curl); !strings.Contains(reply, `"content":"Hello World\n"`) {
		t.Errorf("%s\nprinted %s", line, reply)
	}
}
