package sftp

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"reflect"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// Packet types.
const (
	fxpInit     = 1
	fxpVersion  = 2
	fxpOpen     = 3
	fxpClose    = 4
	fxpRead     = 5
	fxpWrite    = 6
	fxpLstat    = 7
	fxpFstat    = 8
	fxpSetstat  = 9
	fxpFsetstat = 10
	fxpOpendir  = 11
	fxpReaddir  = 12
	fxpRemove   = 13
	fxpMkdir    = 14
	fxpRmdir    = 15
	fxpRealpath = 16
	fxpStat     = 17
	fxpRename   = 18
	fxpReadlink = 19
	fxpSymlink  = 20
	fxpExtended = 200

	fxpStatus        = 101
	fxpHandle        = 102
	fxpData          = 103
	fxpName          = 104
	fxpAttrs         = 105
	fxpExtendedReply = 201
)

// Status codes.
const (
	statusOK          = 0
	statusEOF         = 1
	statusNoSuchFile  = 2
	statusDenied      = 3
	statusFailure     = 4
	statusBadMessage  = 5
	statusUnsupported = 8
)

// A packet is its length, a header of a type byte and a request id, and arguments.
const (
	lengthSize   = 4
	packetHeader = 5
)

var errMalformed = errors.New("malformed request")

// The arguments that several requests share.
type (
	pathArgs    struct{ Path string }
	twoPathArgs struct{ Old, New string }
	handleArgs  struct{ Handle string }
	// attrArgs names its target by path or by handle.
	attrArgs struct {
		Target string
		Attrs  []byte `ssh:"rest"`
	}
)

// decoder reads the fields of Args, and like OpenSSH passes over any bytes that follow.
// Some versions of pkg/sftp, and so of rclone, send the rest of their buffer after a file's last write.
func decoder[Args any]() func(wire []byte) (Args, error) {
	fields := reflect.VisibleFields(reflect.TypeFor[Args]())
	padded := reflect.StructOf(append(fields, reflect.StructField{Name: "Surplus", Type: reflect.TypeFor[[]byte](), Tag: `ssh:"rest"`}))
	return func(wire []byte) (args Args, err error) {
		decoded := reflect.New(padded)
		if ssh.Unmarshal(wire, decoded.Interface()) != nil {
			return args, errMalformed
		}
		for i := range fields {
			reflect.ValueOf(&args).Elem().Field(i).Set(decoded.Elem().Field(i))
		}
		return args, nil
	}
}

// A reply is a packet under construction, with room for its length and id.
type reply []byte

func newReply(kind byte) reply {
	r := make(reply, lengthSize+packetHeader, 64)
	r[lengthSize] = kind
	return r
}

func (r reply) uint32(v uint32) reply { return binary.BigEndian.AppendUint32(r, v) }
func (r reply) uint64(v uint64) reply { return binary.BigEndian.AppendUint64(r, v) }
func (r reply) string(s string) reply { return append(r.uint32(uint32(len(s))), s...) }

func (r reply) seal(id uint32) []byte {
	binary.BigEndian.PutUint32(r, uint32(len(r)-lengthSize))
	binary.BigEndian.PutUint32(r[lengthSize+1:], id)
	return r
}

// pathReply is a list of one name, without attributes.
func pathReply(path string) reply {
	return newReply(fxpName).uint32(1).string(path).string(path).uint32(0)
}

func statusReply(err error) reply {
	message := "Success"
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		message = pathErr.Err.Error() // the client knows which path it asked about
	} else if err != nil {
		message = err.Error()
	}
	return newReply(fxpStatus).uint32(statusCode(err)).string(message).string("en")
}

func statusCode(err error) uint32 {
	switch {
	case err == nil:
		return statusOK
	case errors.Is(err, io.EOF):
		return statusEOF
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ELOOP):
		return statusNoSuchFile
	case errors.Is(err, fs.ErrPermission):
		return statusDenied
	case errors.Is(err, errMalformed):
		return statusBadMessage
	case errors.Is(err, errors.ErrUnsupported):
		return statusUnsupported
	}
	return statusFailure
}
