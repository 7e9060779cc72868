package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/panemux/panemux/internal/files"
)

type pathArg struct {
	Path string `arg:"" help:"The file: absolute, or relative to where a new session would start."`
}

// use does an operation on the file, and audits it.
func (p pathArg) use(r *request, operation string, do func(disk *files.FS, path string) error) error {
	disk, record, err := r.service.Files(r.caller)
	switch {
	case err != nil:
		return err
	case p.Path == "":
		return errors.New("the path is empty")
	case strings.HasPrefix(p.Path, "~"):
		return errors.New("~ is not expanded in a path; write the directory out, or ./~ for a name that starts so")
	}
	path := disk.Abs(r.caller.Path(p.Path))
	record(operation + " " + path)
	if err = do(disk, path); err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // Its path may be that of a draft.
	}
	return fmt.Errorf("cannot %s %s: %w", operation, path, err)
}

type readFileVerb struct {
	pathArg
	Since int64  `placeholder:"OFFSET" help:"Start this many bytes into the file."`
	Until *int64 `placeholder:"OFFSET" help:"Stop at this offset."`
	Size  bool   `help:"Print only how many bytes the file has."`
}

func (v *readFileVerb) run(ctx context.Context, r *request) error {
	until := *cmp.Or(v.Until, new(int64(math.MaxInt64)))
	if v.Since < 0 || until < v.Since {
		return errors.New("read-file needs offsets in order: 0, --since, --until")
	}
	return v.use(r, "read", func(disk *files.FS, path string) error {
		file, info, err := disk.OpenRegular(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer file.Close()
		if v.Size {
			return r.Printf("%d\n", info.Size())
		}
		_, err = io.Copy(r.Out, files.FromStart(ctx, io.NewSectionReader(file, v.Since, until-v.Since)))
		return err
	})
}

// writeFileVerb does not read standard input, where a lost link would pass for the end and leave half a file.
type writeFileVerb struct {
	pathArg
	Text   string `arg:"" help:"The content. Missing directories are made."`
	Append bool   `help:"Add to the end, in place of replacing the file."`
}

func (v *writeFileVerb) run(_ context.Context, r *request) error {
	return v.use(r, "write", func(disk *files.FS, path string) error {
		if v.Append {
			return disk.Append(path, []byte(v.Text))
		}
		return disk.Replace(path, func(w io.Writer) error {
			_, err := io.WriteString(w, v.Text)
			return err
		})
	})
}
