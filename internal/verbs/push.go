package verbs

import (
	"context"
	"fmt"
	"time"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
)

type pushVerb struct {
	Action string `arg:"" enum:"list,remove,key,add" default:"list" help:"list or remove; or, as the page does to subscribe, key and add."`
	What   string `arg:"" optional:"" help:"For remove, an endpoint. For add, a PushSubscription as JSON."`
	JSON   bool   `help:"Print JSON."`
}

func (v *pushVerb) run(_ context.Context, r *request) error {
	subscriber, err := r.service.Subscriber(r.caller)
	switch needs := map[string]string{"add": "a subscription", "remove": "an endpoint"}[v.Action]; {
	case err != nil:
		return err
	case needs != "" && v.What == "":
		return fmt.Errorf("push %s needs %s", v.Action, needs)
	case needs == "" && v.What != "":
		return fmt.Errorf("push %s takes no argument", v.Action)
	case v.Action == "add":
		return subscriber.Add(v.What)
	case v.Action == "remove":
		return subscriber.Remove(v.What)
	case v.Action == "list":
		return v.list(r, subscriber)
	}
	key, err := subscriber.Key()
	switch {
	case err != nil:
		return err
	case v.JSON:
		return r.printJSON(key)
	}
	return r.Printf("%s\n", key)
}

func (v *pushVerb) list(r *request, subscriber *service.Subscriber) error {
	type row struct {
		Who       string    `json:"who"`
		CreatedAt time.Time `json:"created_at"`
		Endpoint  string    `json:"endpoint"`
	}
	list, rows := []row{}, [][]string{{"WHO", "CREATED", "ENDPOINT"}}
	for _, sub := range subscriber.List() {
		list, rows = append(list, row{sub.Who, sub.CreatedAt, sub.Endpoint}), append(rows, []string{sub.Who, console.Ago(sub.CreatedAt), sub.Endpoint})
	}
	if v.JSON {
		return r.printJSON(list)
	}
	return r.printTable(rows)
}
