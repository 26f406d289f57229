package component

import (
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

// twoToThree is a note as format 1 wrote it. Every later release must read it.
const twoToThree = `{"format":1,"before":2,"ours":3}`

func deployment(name string, replicas int32, note string) *appsv1.Deployment {
	meta, template := inKubeSystem(name)
	meta.ResourceVersion = "7"
	if note != "" {
		meta.Annotations = map[string]string{cluster.UndoAnnotation: note}
	}
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Template: template}}
}

func observe(t *testing.T, k *kube.Client) cluster.Components {
	t.Helper()
	components, err := Observe(t.Context(), k)
	if err != nil {
		t.Fatal(err)
	}
	return components
}

func TestScalingAndRestoring(t *testing.T) {
	type state struct {
		replicas int32
		note     string
	}
	type action func(*kube.Client, cluster.Component) error
	stop := func(k *kube.Client, c cluster.Component) error { return Scale(t.Context(), k, c, 0) }
	restore := func(k *kube.Client, c cluster.Component) error { return Restore(t.Context(), k, c) }
	addReplica := func(want int32) action {
		return func(k *kube.Client, c cluster.Component) error {
			scaled, err := AddReplica(t.Context(), k, c)
			if scaled.Replicas != want {
				t.Errorf("AddReplica reports %d replicas, want %d", scaled.Replicas, want)
			}
			return err
		}
	}
	stopped := state{0, `{"format":1,"before":2,"ours":0}`}
	later := state{0, `{"format":2,"before":2,"ours":0}`}
	damaged := state{0, `{"format":1,"ours":0}`}
	for name, test := range map[string]struct {
		before     state
		act        action
		after      state
		unreadable bool
	}{
		"stop":                            {before: state{2, ""}, act: stop, after: stopped},
		"stop again":                      {before: stopped, act: stop, after: stopped},
		"stop after someone started it":   {before: state{1, stopped.note}, act: stop, after: state{1, stopped.note}},
		"add a replica":                   {before: state{2, ""}, act: addReplica(3), after: state{3, twoToThree}},
		"add a replica again":             {before: state{3, twoToThree}, act: addReplica(3), after: state{3, twoToThree}},
		"add none to one that is off":     {before: state{0, ""}, act: addReplica(0), after: state{0, ""}},
		"restore":                         {before: state{3, twoToThree}, act: restore, after: state{2, ""}},
		"restore from zero":               {before: stopped, act: restore, after: state{2, ""}},
		"restore after someone scaled it": {before: state{5, twoToThree}, act: restore, after: state{5, ""}},
		"restore without a note":          {before: state{5, ""}, act: restore, after: state{5, ""}},
		"restore a later note":            {before: later, act: restore, after: later, unreadable: true},
		"restore a damaged note":          {before: damaged, act: restore, after: damaged, unreadable: true},
		"stop with a later note":          {before: later, act: stop, after: later, unreadable: true},
		"add with a damaged note":         {before: damaged, act: addReplica(0), after: damaged, unreadable: true},
	} {
		t.Run(name, func(t *testing.T) {
			server := fake.NewSimpleClientset(deployment(cluster.CoreDNS, test.before.replicas, test.before.note))
			k := &kube.Client{Interface: server}
			err := test.act(k, observe(t, k)[0])
			if unreadable := errors.As(err, new(cluster.UnreadableNote)); unreadable != test.unreadable || unreadable != (err != nil) {
				t.Errorf("the error is %v", err)
			}
			c := observe(t, k)[0]
			if got := (state{c.Replicas, c.Undo}); got != test.after {
				t.Errorf("it is %+v, want %+v", got, test.after)
			}
			for _, action := range server.Actions() {
				if patch, ok := action.(clienttesting.PatchAction); ok && !strings.Contains(string(patch.GetPatch()), `"resourceVersion":"7"`) {
					t.Errorf("%s could overwrite someone else's change", patch.GetPatch())
				}
			}
		})
	}
}

func TestRestoreAllGoesOnAfterAFailure(t *testing.T) {
	k := &kube.Client{Interface: fake.NewSimpleClientset(deployment(cluster.Autoscaler, 0, "{"), deployment(cluster.CoreDNS, 3, twoToThree))}
	before := observe(t, k)
	err := RestoreAll(t.Context(), k, append(before.All(cluster.Autoscaler), before.All(cluster.CoreDNS)...))
	if !errors.Is(err, cluster.UnreadableNote{Place: cluster.AnnotationOn("Deployment", "kube-system/cluster-autoscaler")}) {
		t.Errorf("the error is %v", err)
	}
	if c := observe(t, k).All(cluster.CoreDNS)[0]; c.Replicas != 2 {
		t.Errorf("CoreDNS is left as %+v", c)
	}
}
