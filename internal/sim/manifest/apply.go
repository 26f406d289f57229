package manifest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

const (
	fieldManager = "eks-upgrade-sim"
	parallel     = 8
)

// rank puts an object after those that it needs. Most kinds need only their namespace.
func rank(o *unstructured.Unstructured) int {
	switch o.GetKind() {
	case "Namespace", "CustomResourceDefinition", "PriorityClass", "Node":
		return 0
	case "ReplicaSet":
		return 2
	case "Pod":
		return 3
	}
	return 1
}

type objectKey struct{ kind, namespace, name string }

type loader struct {
	typed   kubernetes.Interface
	dynamic dynamic.Interface
	kinds   *restmapper.DeferredDiscoveryRESTMapper
	// definesKinds says that a kind which is unknown now may be served in a moment.
	definesKinds bool

	mu   sync.Mutex
	uids map[objectKey]types.UID
}

// Apply creates or updates the objects, and the namespaces that they name. A Node takes the place of
// one of the same name, with its status. An owner reference needs no UID.
func (l List) Apply(ctx context.Context, config *rest.Config) error {
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	into := &loader{
		typed:        typed,
		dynamic:      untyped,
		kinds:        restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(typed.Discovery())),
		definesKinds: slices.ContainsFunc(l, func(o *unstructured.Unstructured) bool { return o.GetKind() == "CustomResourceDefinition" }),
		uids:         map[objectKey]types.UID{},
	}
	if err := into.createNamespaces(ctx, l); err != nil {
		return err
	}
	ranks := map[int]List{}
	for _, o := range l {
		ranks[rank(o)] = append(ranks[rank(o)], o)
	}
	for _, r := range slices.Sorted(maps.Keys(ranks)) {
		if err := into.applyAll(ctx, ranks[r]); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) createNamespaces(ctx context.Context, objects List) error {
	made := map[string]bool{}
	for _, o := range objects {
		name := cmp.Or(o.GetNamespace(), metav1.NamespaceDefault)
		if made[name] {
			continue
		}
		made[name] = true
		_, err := l.typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("namespace %s: %w", name, err)
		}
	}
	return nil
}

func (l *loader) applyAll(ctx context.Context, objects List) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, o := range objects {
		group.Go(func() error {
			if err := l.apply(ctx, o.DeepCopy()); err != nil {
				return fmt.Errorf("%s %s: %w", o.GetKind(), o.GetName(), err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (l *loader) apply(ctx context.Context, o *unstructured.Unstructured) error {
	mapping, err := l.mapping(ctx, o)
	if err != nil {
		return err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		o.SetNamespace(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault))
	} else {
		o.SetNamespace("")
	}
	// A manifest may come from `kubectl get`.
	o.SetUID("")
	o.SetResourceVersion("")
	o.SetManagedFields(nil)
	l.findOwners(o)

	resource := l.dynamic.Resource(mapping.Resource).Namespace(o.GetNamespace())
	if o.GetKind() == "Node" {
		if err := resource.Delete(ctx, o.GetName(), metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	stored, err := resource.Create(ctx, o, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict})
	if apierrors.IsAlreadyExists(err) {
		stored, err = resource.Apply(ctx, o.GetName(), o, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	l.uids[objectKey{o.GetKind(), o.GetNamespace(), o.GetName()}] = stored.GetUID()
	l.mu.Unlock()
	if o.GetKind() == "Pod" {
		return l.bind(ctx, o)
	}
	// The API server then stops tracking who owns each field, and every later change of the status costs less.
	_, err = resource.Patch(ctx, o.GetName(), types.MergePatchType, []byte(`{"metadata":{"managedFields":[{}]}}`), metav1.PatchOptions{})
	return err
}

func (l *loader) mapping(ctx context.Context, o *unstructured.Unstructured) (mapping *meta.RESTMapping, err error) {
	kind := o.GroupVersionKind()
	known := func(context.Context) (bool, error) {
		mapping, err = l.kinds.RESTMapping(kind.GroupKind(), kind.Version)
		if !meta.IsNoMatchError(err) || !l.definesKinds {
			return true, nil
		}
		l.kinds.Reset()
		return false, nil
	}
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, known) // The last try's error says more.
	return mapping, err
}

// findOwners makes up the UID of an owner that was not loaded, the same for all that it owns.
func (l *loader) findOwners(o *unstructured.Unstructured) {
	owners := o.GetOwnerReferences()
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, owner := range owners {
		key := objectKey{owner.Kind, o.GetNamespace(), owner.Name}
		madeUp := types.UID(fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, key))))
		owners[i].UID = cmp.Or(l.uids[key], owner.UID, madeUp)
	}
	o.SetOwnerReferences(owners)
}

// bind places a pod as the scheduler does. With spec.nodeName it would count as tied to its node.
func (l *loader) bind(ctx context.Context, o *unstructured.Unstructured) error {
	node := o.GetAnnotations()[Node]
	if node == "" {
		return nil
	}
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: o.GetName()}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
	return l.typed.CoreV1().Pods(o.GetNamespace()).Bind(ctx, binding, metav1.CreateOptions{})
}
