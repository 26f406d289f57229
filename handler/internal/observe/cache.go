package observe

import (
	"maps"
	"slices"
	"sync"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// worthStoring is how many reads a cache must save before it is worth a read and a write of its own.
const worthStoring = 20

// expired is the attempt of a value that is known to be out of date.
const expired = -1

// age is how old a cached value may be. A higher one is stricter.
type age int

const (
	ofAnyTime age = iota
	// ofThisAttempt was read since the last invocation that went through.
	ofThisAttempt
	ofThisInvocation
)

// Cache keeps the reads that cost one call for each object, from one invocation of a request to the next.
// Losing it costs only calls.
type Cache struct {
	// Attempt is the same for an invocation and its retries, and grows when one goes through.
	Attempt int
	// Load returns what an earlier invocation stored. It is nil if none did.
	Load func() Stored

	mu      sync.Mutex
	stored  Stored
	changed bool
}

// Stored is what a cache keeps between invocations.
type Stored struct {
	Addons   entries[addon.Addon]          `json:"addons"`
	Catalogs entries[addon.Catalog]        `json:"catalogs"`
	Groups   entries[cluster.ManagedGroup] `json:"groups"`
	Launches entries[cluster.Launch]       `json:"launches"`
}

type entries[T any] map[string]entry[T]

type entry[T any] struct {
	Value T `json:"value"`
	// Attempt is the one that read it, or expired.
	Attempt int `json:"attempt"`
	// readNow means that this invocation read it.
	readNow bool
}

// load is put off until the first read: an invocation that only polls needs no cache.
func (c *Cache) load() {
	if c.Load != nil {
		c.stored = c.Load()
		c.Load = nil
	}
}

// ToStore is what to keep for the next invocation. It is nil if nothing was read, or too little.
// What EKS is working on is left out, so that it is read again.
func (c *Cache) ToStore() *Stored {
	s := c.stored
	if !c.changed || len(s.Addons)+len(s.Catalogs)+len(s.Groups)+len(s.Launches) <= worthStoring {
		return nil
	}
	s.Addons = maps.Clone(s.Addons)
	s.Groups = maps.Clone(s.Groups)
	maps.DeleteFunc(s.Addons, func(_ string, e entry[addon.Addon]) bool { return e.Value.Name == "" || e.Value.Unfinished() })
	maps.DeleteFunc(s.Groups, func(_ string, e entry[cluster.ManagedGroup]) bool { return e.Value.Name == "" || e.Value.Busy() })
	return &s
}

// Expire makes all that was read count as old. It is for after a change.
func (c *Cache) Expire() {
	c.load()
	expire(c.stored.Addons)
	expire(c.stored.Groups)
	expire(c.stored.Launches)
}

func expire[T any](all entries[T]) {
	for key, e := range all {
		all[key] = entry[T]{Value: e.Value, Attempt: expired}
	}
}

// cached returns the cached value if it is new enough, and otherwise reads and keeps it.
func cached[T any](c *Cache, all *entries[T], key string, maxAge age, read func() (T, error)) (T, error) {
	c.mu.Lock()
	c.load()
	e, found := (*all)[key]
	c.mu.Unlock()
	ofAttempt := maxAge == ofThisAttempt && e.Attempt == c.Attempt
	if found && (e.readNow || ofAttempt || maxAge == ofAnyTime) {
		return e.Value, nil
	}

	value, err := read()
	if err != nil {
		return value, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if *all == nil {
		*all = entries[T]{}
	}
	(*all)[key] = entry[T]{Value: value, Attempt: c.Attempt, readNow: true}
	c.changed = true
	return value, nil
}

// confirmFixed counts a cached launch as just read, if it cannot have changed: a numbered launch
// template version never does, though what an SSM alias in it means may.
func (c *Cache) confirmFixed(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.load()
	e := c.stored.Launches[key]
	numbered := e.Value.Ref == e.Value.Version
	namesAMI := e.Value.ImageID != "" && e.Value.ImageID == e.Value.Image.ID
	if numbered && namesAMI {
		e.readNow = true
		c.stored.Launches[key] = e
	}
}

// notReadNow lists the objects of a snapshot that an earlier invocation read.
func (c *Cache) notReadNow(s cluster.Snapshot) []plan.Object {
	var objects []plan.Object
	for _, a := range s.Addons {
		if !c.stored.Addons[a.Name].readNow {
			objects = append(objects, plan.Object{Kind: plan.Addon, Name: a.Name})
		}
	}
	for _, g := range s.Groups {
		if !c.stored.Groups[g.Name].readNow {
			objects = append(objects, plan.Object{Kind: plan.ManagedGroup, Name: g.Name})
		}
	}
	for _, g := range s.Scaling {
		if slices.ContainsFunc(g.Launches, func(l *cluster.Launch) bool { return !c.stored.Launches[launchKey(l)].readNow }) {
			objects = append(objects, scalingObject(g))
		}
	}
	return objects
}
