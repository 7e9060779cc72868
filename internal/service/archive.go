package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/archive/segment"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// A source is a session whose output can be read: one on the list, or else one that has retired from it.
type source struct {
	live    *sessions.Session
	retired *archive.Retired
}

func (s source) info() (info sessions.Info) {
	if s.live != nil {
		return s.live.Info()
	}
	r := s.retired
	if json.Unmarshal(r.Session, &info) != nil {
		info = sessions.Info{Viewers: []sessions.ViewerInfo{}, CreatedAt: r.At, LastActivity: r.At, ListedAt: r.At, Offset: r.Log.End()}
	}
	info.ID, info.Name, info.State, info.Status = r.ID, r.Name, sessions.Archived, string(status.Exited)
	return info
}

func (s source) reader() *archive.Reader {
	if s.live != nil {
		return s.live.Output()
	}
	// Its last output may never have reached the disk, and that is a gap too.
	return s.retired.Log.Reader(func(from int64) segment.Chunk { return segment.Chunk{Start: max(from, s.info().Offset)} })
}

// findSource is find that goes on to the archive. Of the archived sessions with one name, it takes the latest.
func (sv *Service) findSource(c Caller, action keys.Action, ref string) (source, error) {
	ref = c.resolve(ref)
	s, err := sv.findHere(c, ref)
	if c.SeesHub() && errors.Is(err, sessions.ErrNotFound) || err == nil && s.ID() != ref && s.Spec().Name != ref {
		named := func(r *archive.Retired) bool { return ref != "" && (r.ID == ref || r.Name == ref) }
		found := slices.DeleteFunc(sv.Archive.Retired(), func(r *archive.Retired) bool {
			return !named(r) && (s != nil || c.WholeIDs || len(ref) < surePrefix || !strings.HasPrefix(r.ID, ref))
		})
		if len(found) > 1 {
			found = slices.DeleteFunc(found, func(r *archive.Retired) bool { return !named(r) })
		}
		if n := len(found); n > 0 {
			return source{retired: found[n-1]}, sv.Authorize(c, action, found[n-1].ID)
		}
	}
	s, err = sv.find(c, action, ref)
	return source{live: s}, err
}

func (sv *Service) isArchived(c Caller, ref string) bool {
	return ref != "" && slices.ContainsFunc(sv.Archive.Retired(), func(r *archive.Retired) bool {
		return (r.ID == ref || r.Name == ref) && sv.May(c, keys.View, r.ID)
	})
}

// ListArchived tells of the sessions that c may see and that are only in an archive: that of one host, or with "" of every machine.
// It says why any host's are lacking.
func (sv *Service) ListArchived(ctx context.Context, c Caller, only string) (all []sessions.Info, lacking []error) {
	hosts, _, _ := sv.Hosts(c) // Whoever may not ask for them has none.
	if only == "" {
		all = sv.archivedHere(c)
	} else {
		hosts = slices.DeleteFunc(hosts, func(host roster.Host) bool { return host.Name != only })
	}
	hosts = slices.DeleteFunc(hosts, func(host roster.Host) bool { return host.LastSeen == nil })
	lists := make([][]sessions.Info, len(hosts))
	lacking = askEach(ctx, hosts, func(ctx context.Context, i int) error {
		var told roster.List
		err := sv.Links.Ask(ctx, c, hosts[i].Name, Question{Archived: true}, &told)
		for _, session := range told {
			if session, ok := roster.Clean(hosts[i].Name, session); ok && sv.May(c, keys.View, session.ID) {
				session.State = sessions.Archived
				lists[i] = append(lists[i], session)
			}
		}
		return err
	})
	return append(all, slices.Concat(lists...)...), lacking
}

// archivedHere returns them oldest first.
func (sv *Service) archivedHere(c Caller) []sessions.Info {
	infos := []sessions.Info{}
	for _, s := range sv.archived(c) {
		infos = append(infos, s.info())
	}
	return infos
}

func (sv *Service) archived(c Caller) (sources []source) {
	for _, r := range sv.Archive.Retired() {
		if sv.sees(c, r.ID) {
			sources = append(sources, source{retired: r})
		}
	}
	return sources
}

// Output is all that a session had printed at one moment.
type Output struct {
	*archive.Reader
	Session sessions.Info
	live    *sessions.Session
}

// Read returns the output of a session, which may be archived.
func (sv *Service) Read(c Caller, ref string) (Output, error) {
	s, err := sv.findSource(c, keys.View, ref)
	if err != nil {
		return Output{}, err
	}
	output := Output{s.reader(), s.info(), s.live}
	sv.Record(c, "logs", output.Session.ID, "")
	return output, nil
}

// Follow returns the output from an offset on as it comes, which the caller must close. It is nil for an archived session.
func (o Output) Follow(since int64) *sessions.Tail {
	if o.live == nil {
		return nil
	}
	return o.live.Tail(since, false)
}

// Between returns the range from one offset to another, which is the end if it is nil or lies beyond.
func (o Output) Between(since int64, until *int64) (archive.Range, error) {
	want := o.Whole()
	if o.Session.State != sessions.Running && o.Session.ExitCode == nil { // A reboot may have taken output that the caller has had.
		since = min(since, want.To)
	}
	if err := checkOffset(since, sessions.Info{Offset: want.To}); err != nil {
		return want, err
	}
	if want.From = since; until != nil {
		if *until < since {
			return want, fmt.Errorf("offset %d, at which to stop, comes before %d", *until, since)
		}
		want.To = min(*until, want.To)
	}
	return want, nil
}

// Outputs yields the output of the sessions that refs name, or of all that c may see, the most recently active first.
// A mistake in one reference yields none.
func (sv *Service) Outputs(c Caller, refs []string) (iter.Seq[Output], error) {
	sources, err := sv.sources(c, refs)
	if err != nil {
		return nil, err
	}
	infos := make(map[source]sessions.Info, len(sources))
	for _, s := range sources {
		if _, twice := infos[s]; !twice && len(refs) > 0 {
			sv.Record(c, "search", s.info().ID, "")
		}
		infos[s] = s.info()
	}
	if len(refs) == 0 {
		sv.Record(c, "search", "", "") // The pattern may be a secret.
	}
	slices.SortFunc(sources, func(a, b source) int {
		return cmp.Or(infos[b].LastActivity.Compare(infos[a].LastActivity), cmp.Compare(infos[a].ID, infos[b].ID))
	})
	return func(yield func(Output) bool) {
		for _, s := range slices.Compact(sources) {
			if !yield(Output{s.reader(), infos[s], s.live}) {
				return
			}
		}
	}, nil
}

func (sv *Service) sources(c Caller, refs []string) (sources []source, err error) {
	for _, ref := range refs {
		s, err := sv.findSource(c, keys.View, ref)
		if err != nil {
			return nil, err
		}
		sources = append(sources, s)
	}
	if len(refs) > 0 {
		return sources, nil
	}
	listed, err := sv.listed(c)
	for _, s := range listed {
		sources = append(sources, source{live: s})
	}
	return append(sources, sv.archived(c)...), err
}

// Recording writes a session's recording as asciicast v2, or if it has none, makes one from the archive.
func (sv *Service) Recording(ctx context.Context, c Caller, ref string, w io.Writer) error {
	id, missing := sv.Sessions.FindRecording(c.resolve(ref))
	if missing != nil || !c.SeesHub() {
		s, err := sv.findSource(c, keys.View, ref)
		if err != nil {
			return err
		}
		info := s.info()
		if id, missing = sv.Sessions.FindRecording(info.ID); missing != nil {
			if s.live != nil && (info.NoArchive || sv.Archive.Limits().Total == 0) {
				return missing
			}
			sv.Record(c, "recording", info.ID, "")
			return s.reader().WriteRecording(ctx, w)
		}
	}
	if err := sv.Authorize(c, keys.View, id); err != nil {
		return err
	}
	sv.Record(c, "recording", id, "")
	return sv.Sessions.ExportRecording(w, id)
}

// forgetNamed closes sessions, unless they are archived already, and erases their output. A mistake in one reference touches none.
func (sv *Service) forgetNamed(c Caller, refs []string) error {
	var listed []*sessions.Session
	var archived []sessions.Info
	for _, ref := range refs {
		switch s, err := sv.findSource(c, keys.Manage, ref); {
		case errors.Is(err, sessions.ErrNotFound): // A recording outlives the archive.
			if id, missing := sv.Sessions.FindRecording(ref); missing != nil || id != ref || !sv.May(c, keys.Manage, id) {
				return err
			}
			archived = append(archived, sessions.Info{ID: ref})
		case err != nil:
			return err
		case s.live != nil:
			listed = append(listed, s.live)
		default:
			archived = append(archived, s.info())
		}
	}
	return sv.forget(c, listed, archived)
}

func (sv *Service) forget(c Caller, listed []*sessions.Session, archived []sessions.Info) (err error) {
	if err := sv.close(c, listed...); err != nil {
		return err
	}
	for _, s := range listed {
		archived = append(archived, s.Info())
	}
	for _, info := range archived {
		sv.Record(c, "forget", info.ID, "")
		for _, id := range append(info.Earlier, info.ID) { // It showed their output as its history.
			err = errors.Join(err, sv.Sessions.Erase(id))
		}
	}
	return err
}
