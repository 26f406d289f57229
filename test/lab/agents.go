package lab

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

const agentInterval = 100 * time.Millisecond

// runAgents plays, until the test ends, the parts of an EKS cluster that neither
// Kubernetes' own programs nor kwok do: the storage driver, and the cleaning up
// after a terminated instance.
func (l *Lab) runAgents(t testing.TB) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})

	core := l.system.CoreV1().RESTClient()
	pods := mirror(ctx, &running, core, "pods", &corev1.Pod{})
	nodes := mirror(ctx, &running, core, "nodes", &corev1.Node{})
	volumes := mirror(ctx, &running, core, "persistentvolumes", &corev1.PersistentVolume{})
	attachments := mirror(ctx, &running, l.system.StorageV1().RESTClient(), "volumeattachments", &storagev1.VolumeAttachment{})
	driver := newVolumeDriver(l.system, l.settings.detachDelay)

	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			l.mounts.Lock()
			defer l.mounts.Unlock()
			pods := pods()
			err := errors.Join(l.reapOrphans(ctx, pods), driver.step(ctx, pods, nodes(), volumes(), attachments()))
			if err != nil && ctx.Err() == nil {
				t.Logf("lab will try again: %v", err)
			}
		}, agentInterval)
	})
}

// mirror keeps a copy of a resource's objects, and returns a function that lists it.
func mirror[T runtime.Object](ctx context.Context, running *sync.WaitGroup, client cache.Getter, resource string, example T) func() []T {
	store := cache.NewStore(cache.MetaNamespaceKeyFunc)
	reflector := cache.NewReflector(cache.NewListWatchFromClient(client, resource, "", fields.Everything()), example, store, 0)
	running.Go(func() { reflector.RunWithContext(ctx) })
	return func() []T {
		var objects []T
		for _, item := range store.List() {
			if typed, ok := item.(T); ok {
				objects = append(objects, typed)
			}
		}
		return objects
	}
}
