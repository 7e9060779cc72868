package verbs

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A duration is not negative, and may also be given in days.
type duration time.Duration

// Duration is that of the verbs' flags, for a command that is no verb.
type Duration = duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16) // any more could overflow
		parsed = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf("%.40q is not a time to come, such as 90s, 30m, 12h or 7d", text)
	}
	*d = duration(parsed)
	return nil
}

// A lifetime is a duration that is not zero.
type lifetime duration

func (l *lifetime) UnmarshalText(text []byte) error {
	if err := (*duration)(l).UnmarshalText(text); err != nil || *l > 0 {
		return err
	}
	return fmt.Errorf("%q is not a time to come", text)
}

// A timedVerb gives up after its limit, unless that is zero.
type timedVerb interface{ limit() duration }

// Limit is how long the verb that args ask for may take, or zero for no limit. It needs no server.
func Limit(args []string) time.Duration {
	v, _ := parse(args)
	if timed, ok := v.(timedVerb); ok {
		return time.Duration(timed.limit())
	}
	return 0
}
