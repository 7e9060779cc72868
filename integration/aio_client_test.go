package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/panemux/panemux/integration/internal/harness"
)

// aioReference reads one of AIO Sandbox's own documents, from the directory that AIO_DOCS names.
func aioReference(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(os.Getenv("AIO_DOCS"), name))
}

// aioClient calls the REST routes, and checks each reply against AIO Sandbox's OpenAPI description.
type aioClient struct {
	*httpClient
	server *harness.Server
}

func startAIO(t *testing.T, flags ...string) aioClient {
	s := harness.Start(t, flags...)
	return aioClient{ownerHTTPClient(t, s.URL), s}
}

// aioJSON is a decoded reply.
type aioJSON struct {
	t    *testing.T
	root any
}

// at follows a dotted path of keys and indexes.
func (j aioJSON) at(path string) any {
	value := j.root
	for step := range strings.SplitSeq(path, ".") {
		list, isList := value.([]any)
		if i, err := strconv.Atoi(step); isList && err == nil && i < len(list) {
			value = list[i]
		} else {
			object, _ := value.(map[string]any)
			value = object[step]
		}
	}
	return value
}

func (j aioJSON) text(path string) string { return fmt.Sprint(j.at(path)) }

// want takes pairs of a path and the value there, which are compared as they print.
func (j aioJSON) want(pairs ...any) aioJSON {
	j.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if path := pairs[i].(string); j.text(path) != fmt.Sprint(pairs[i+1]) {
			j.t.Fatalf("%s is %.300q, want %.300q, in %.1000s", path, j.text(path), fmt.Sprint(pairs[i+1]), fmt.Sprint(j.root))
		}
	}
	return j
}

// call takes a route such as "POST /v1/shell/exec", and pairs of a field and its value.
func (c aioClient) call(route string, pairs ...any) aioJSON {
	c.t.Helper()
	fields := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i].(string)] = pairs[i+1]
	}
	body, err := json.Marshal(fields)
	harness.Check(c.t, err)
	return c.send(route, 200, bytes.NewReader(body))
}

func (c aioClient) send(route string, status int, body io.Reader, headers ...string) aioJSON {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " /")
	reply := c.do(method, path, body, headers...).want(status, "")
	root, err := jsonschema.UnmarshalJSON(strings.NewReader(reply.Body))
	harness.Check(c.t, err)
	if method == "DELETE" && path != listRoute {
		path = listRoute + "/{session_id}"
	}
	harness.Check(c.t, validateAIOReply(method, "/"+path, status, root))
	return aioJSON{c.t, root}
}

var aioSchemas struct {
	sync.Mutex
	compiler *jsonschema.Compiler
}

// validateAIOReply passes everything where the description is absent; TestAIOSchemaIsEnforced then says so.
func validateAIOReply(method, path string, status int, reply any) error {
	aioSchemas.Lock()
	defer aioSchemas.Unlock()
	if aioSchemas.compiler == nil {
		text, err := aioReference("aio-openapi.json")
		if os.IsNotExist(err) {
			return nil
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			return err
		}
		aioSchemas.compiler = jsonschema.NewCompiler()
		aioSchemas.compiler.AssertFormat()
		if err := aioSchemas.compiler.AddResource("aio.json", document); err != nil {
			return err
		}
	}
	schema, err := aioSchemas.compiler.Compile(fmt.Sprintf("aio.json#/paths/%s/%s/responses/%d/content/application~1json/schema",
		strings.ReplaceAll(path, "/", "~1"), strings.ToLower(method), status))
	if err != nil {
		return err
	}
	return schema.Validate(reply)
}

func TestAIOSchemaIsEnforced(t *testing.T) {
	if _, err := aioReference("aio-openapi.json"); err != nil {
		t.Skipf("replies are not checked against AIO Sandbox's schemas: %v", err)
	}
	reply := func(status string) any { return map[string]any{"data": map[string]any{"status": status}} }
	harness.Check(t, validateAIOReply("POST", "/v1/shell/wait", 200, reply("running")))
	if validateAIOReply("POST", "/v1/shell/wait", 200, reply("dozing")) == nil {
		t.Error("a status that the schema lacks passed")
	}
}
