package console

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

const errStaysAsItIs = complaintError("Read-only: the layout stays as it is.")

// obey carries out the command of the key after the prefix.
func (k *keyboard) obey(ctx context.Context, command string) error {
	v := k.stage.focus()
	switch {
	case command == "":
		return complaintError(fmt.Sprintf("Nothing was sent. %s lists the keys; %s detaches.", k.howTo("help"), k.options.Bindings.keysOf("detach")))
	case command == "detach":
		return errDetached
	case command == "attention" && v == nil:
		return k.goTo(k.nextInNeed(""))
	case v == nil:
		return nil // The switcher is all that there is.
	}
	here := v.ID()
	if k.options.ReadOnly && slices.Contains([]string{"split-right", "split-down"}, command) {
		return errStaysAsItIs
	}
	switch command {
	case "new":
		return k.goTo(k.begin(service.Order{Like: here}, k.Terminal.Size()))
	case "split-right":
		return k.goTo(k.split(here, layout.Row))
	case "split-down":
		return k.goTo(k.split(here, layout.Column))
	case "next", "previous", "last":
		return k.switchTo(k.otherPlace(here, command))
	case "attention":
		return k.goTo(k.nextInNeed(here))
	case "paste":
		if k.copied == "" {
			return complaintError("Nothing has been copied. " + k.howTo("copy") + " is copy mode.")
		}
		text := bytes.ReplaceAll([]byte(k.copied), []byte("\n"), []byte("\r"))
		return complain(k.post(ctx, v, parcel{len(text), func(ctx context.Context, _ bool) error { return v.Paste(ctx, text) }}))
	}
	if number, ok := strings.CutPrefix(command, "go-"); ok {
		return k.switchTo(k.otherPlace(here, number))
	}
	return k.stage.obey(ctx, command)
}

func (k *keyboard) goTo(session sessions.Info, err error) error {
	if err != nil {
		return complain(err)
	}
	k.loadLayouts()
	return k.stage.goTo(session)
}

// switchTo is goTo for a session that was there before, and so needs naming.
func (k *keyboard) switchTo(session sessions.Info, err error) error {
	if err == nil {
		k.greet(session)
	}
	return k.goTo(session, err)
}

// greet has a session named once it is shown, unless a border is going to name it.
func (c *Console) greet(session sessions.Info) {
	if !layout.Of(c.layouts, session.ID).IsSplit() && session.State == sessions.Running {
		c.greeting = notice{Label(session) + ": " + program(session), greetingTime}
	}
}

// aboutToOpen reports whether the next key opens something over the session, which takes a desk.
func (c *Console) aboutToOpen() bool {
	return len(c.strokes) > 0 && slices.Contains([]string{"switch", "copy", "copy-page-up", "rename", "close", "help"}, c.options.Bindings[c.strokes[0].Key])
}

// split starts a shell in half of a session's room, at the size that it will have.
func (c *Console) split(id string, direction layout.Direction) (sessions.Info, error) {
	const newcomer = "new"
	plan, fits := layout.Of(c.layouts, id).Insert(id, newcomer, direction).Arrange(paneRoom(c.Terminal.Size()))
	if !fits {
		return sessions.Info{}, complaintError("There is no room for another pane.")
	}
	return c.service.Split(c.caller, id, direction, service.Order{Size: sizeOf(plan.Pane(newcomer).Content())})
}

func (c *Console) begin(order service.Order, size sessions.Size) (sessions.Info, error) {
	order.Size = size
	session, _, err := c.service.Begin(c.caller, order)
	return session, err
}

// places returns each layout and each running session that is in none, in the order of their oldest sessions.
// The place of session here is among them, whatever its state.
func (c *Console) places(all []sessions.Info, layouts []layout.Tree, here string) (places []layout.Tree) {
	seen := map[string]bool{}
	for _, session := range all {
		tree := layout.Of(layouts, session.ID)
		if seen[session.ID] || session.ID != here && (!tree.IsSplit() && !isLive(session) || c.service.WouldLoop(c.caller, session.ID)) {
			continue
		}
		for _, id := range tree.Sessions() {
			seen[id] = true
		}
		places = append(places, tree)
	}
	return places
}

// otherPlace returns the session to go to in the next, previous or last place, or in the one with that number.
func (c *Console) otherPlace(here, which string) (sessions.Info, error) {
	all, err := c.service.List(c.caller)
	if err != nil {
		return sessions.Info{}, err
	}
	c.loadLayouts()
	places := c.places(all, c.layouts, here)
	placeOf := func(id string) int {
		return slices.IndexFunc(places, func(tree layout.Tree) bool { return tree.Has(id) })
	}
	i := placeOf(here)
	switch number, err := strconv.Atoi(which); {
	case err == nil && number > len(places):
		return sessions.Info{}, fmt.Errorf("there is no session in place %d", number)
	case err == nil:
		i = number - 1
	case len(places) < 2:
		return sessions.Info{}, complaintError("there is no other running session")
	case which == "last":
		if i = placeOf(c.lastVisited(func(id string) bool { return placeOf(id) >= 0 && placeOf(id) != i })); i < 0 {
			return sessions.Info{}, complaintError("you have been in no other running session")
		}
	case which == "next":
		i = (i + 1) % len(places)
	default:
		i = (max(i, 0) + len(places) - 1) % len(places)
	}
	return c.service.Describe(c.caller, c.entranceOf(places[i]))
}

// entranceOf returns the session of a place that last had the focus.
func (c *Console) entranceOf(place layout.Tree) string {
	if id := c.lastVisited(place.Has); id != "" {
		return id
	}
	return place.Sessions()[0]
}

// maxVisited is how many of the sessions that have had the focus are remembered.
const maxVisited = 256

func (c *Console) visit(id string) {
	c.visited = slices.Insert(slices.DeleteFunc(c.visited, func(other string) bool { return other == id }), 0, id)
	c.visited = c.visited[:min(len(c.visited), maxVisited)]
}

// lastVisited returns the latest of the wanted sessions to have had the focus, or "".
func (c *Console) lastVisited(wanted func(id string) bool) string {
	if i := slices.IndexFunc(c.visited, wanted); i >= 0 {
		return c.visited[i]
	}
	return ""
}

// fallback returns the session to go to when the one in front of the caller has ended: the last
// running one that it has been in. It is "" if there is none.
func (c *Console) fallback() string {
	all, _ := c.service.List(c.caller)
	return c.lastVisited(func(id string) bool {
		return slices.ContainsFunc(all, func(s sessions.Info) bool { return s.ID == id && isLive(s) })
	})
}

// isLive reports whether a session has a program that keys would reach.
func isLive(session sessions.Info) bool { return session.State == sessions.Running && !session.Offline }

func (c *Console) loadLayouts() {
	if c.options.Layouts {
		c.layouts, c.layoutsChanged = c.service.AllLayouts(c.caller)
	}
}
