package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// object is any Kubernetes object.
type object interface {
	runtime.Object
	metav1.Object
}

// change is one write to the cluster.
type change struct {
	object  object
	deleted bool
	seen    time.Time
}

// revision is the object's place among all writes. Resource versions compare
// across resources only because the lab keeps them all in one etcd.
func revision(resourceVersion string) uint64 {
	number, _ := strconv.ParseUint(resourceVersion, 10, 64) // The server's are always numbers.
	return number
}

func (c change) revision() uint64 {
	return revision(c.object.GetResourceVersion())
}

// sources are the resources that make up a [clusterState].
func sources(client kubernetes.Interface) []*cache.ListWatch {
	source := func(group cache.Getter, resource string) *cache.ListWatch {
		return cache.NewListWatchFromClient(group, resource, metav1.NamespaceAll, fields.Everything())
	}
	core, apps := client.CoreV1().RESTClient(), client.AppsV1().RESTClient()
	return []*cache.ListWatch{
		source(core, "nodes"), source(core, "pods"),
		source(apps, "deployments"), source(apps, "replicasets"), source(apps, "statefulsets"), source(apps, "daemonsets"),
		source(client.PolicyV1().RESTClient(), "poddisruptionbudgets"),
		source(client.StorageV1().RESTClient(), "volumeattachments"),
	}
}

// snapshot lists all sources at one revision, the present one.
func snapshot(ctx context.Context, client kubernetes.Interface) (objects []object, resourceVersion string, err error) {
	var options metav1.ListOptions
	for _, source := range sources(client) {
		list, err := source.ListWithContext(ctx, options)
		if err != nil {
			return nil, "", err
		}
		listMeta, err := meta.ListAccessor(list)
		if err != nil {
			return nil, "", err
		}
		options = metav1.ListOptions{ResourceVersion: listMeta.GetResourceVersion(), ResourceVersionMatch: metav1.ResourceVersionMatchExact}
		items, err := meta.ExtractList(list)
		if err != nil {
			return nil, "", err
		}
		for _, item := range items {
			if o, ok := item.(object); ok {
				objects = append(objects, o)
			}
		}
	}
	return objects, options.ResourceVersion, nil
}

// history records every write after a snapshot. It uses bare watches, because
// an informer that relists skips the states in between without saying so.
type history struct {
	client  kubernetes.Interface
	initial []object
	running sync.WaitGroup

	mu      sync.Mutex
	changes []change
	gap     error
}

// start records until ctx ends.
func (h *history) start(ctx context.Context) error {
	initial, resourceVersion, err := snapshot(ctx, h.client)
	if err != nil {
		return err
	}
	h.initial = initial
	for _, source := range sources(h.client) {
		watcher, err := watchtools.NewRetryWatcherWithContext(ctx, resourceVersion, source)
		if err != nil {
			return err
		}
		h.running.Go(func() {
			for event := range watcher.ResultChan() {
				h.record(event)
			}
		})
	}
	return nil
}

func (h *history) record(event watch.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o, ok := event.Object.(object)
	if !ok {
		h.gap = fmt.Errorf("a watch broke, so the history has a gap: %v", event.Object)
		return
	}
	o.SetManagedFields(nil)
	h.changes = append(h.changes, change{object: o, deleted: event.Type == watch.Deleted, seen: time.Now()})
}

// upTo returns, in order, the changes up to a snapshot. It fails while they do
// not yet add up to that snapshot, since each watch lags by its own amount.
func (h *history) upTo(objects []object, resourceVersion string) ([]change, error) {
	h.mu.Lock()
	changes, gap := slices.Clone(h.changes), h.gap
	h.mu.Unlock()
	if gap != nil {
		return nil, gap
	}
	end := revision(resourceVersion)
	changes = slices.DeleteFunc(changes, func(c change) bool { return c.revision() > end })
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.revision(), b.revision()) })

	versions := map[types.UID]string{}
	for _, o := range h.initial {
		versions[o.GetUID()] = o.GetResourceVersion()
	}
	for _, c := range changes {
		track(versions, c, c.object.GetResourceVersion())
	}
	behind := func(o object) bool { return versions[o.GetUID()] != o.GetResourceVersion() }
	if len(versions) != len(objects) || slices.ContainsFunc(objects, behind) {
		return nil, fmt.Errorf("the watches have not reached revision %d", end)
	}
	return changes, nil
}

// track keeps a value for each object that exists.
func track[V any](values map[types.UID]V, c change, value V) {
	if c.deleted {
		delete(values, c.object.GetUID())
	} else {
		values[c.object.GetUID()] = value
	}
}
