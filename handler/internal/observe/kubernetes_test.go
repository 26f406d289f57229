package observe

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

func TestWhenARunMayGoWithoutKubernetes(t *testing.T) {
	denied := apierrors.NewUnauthorized("unknown role")
	unreachable := &url.Error{Op: "Get", URL: fake.Endpoint, Err: errors.New("no route")}
	for _, tt := range []struct {
		name   string
		err    error
		access Access
		// fix is part of the advice for a run that goes without. With none, the read fails.
		fix       string
		transient bool
	}{
		{name: "denied", err: denied, fix: "access entry"},
		{name: "denied, which no retry changes", err: denied, access: Access{Retry: true}, fix: "access entry"},
		{name: "denied in mid-run", err: denied, access: Access{Required: true}},
		{name: "unreachable", err: unreachable, fix: "KubernetesRelay"},
		{name: "unreachable at first", err: unreachable, access: Access{Retry: true}, transient: true},
		{name: "unreachable in mid-run", err: unreachable, access: Access{Required: true}, transient: true},
		{name: "the relay is starting", err: &url.Error{Err: fake.ErrConflict}, transient: true},
		{name: "the API server fails", err: apierrors.NewBadRequest("no")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t)
			f.kube.Fail("list", "deployments", tt.err) // The nodes are read by then.
			objects, client, err := f.observer.Kubernetes(t.Context(), f.aws.ControlPlane, tt.access)
			if tt.fix == "" {
				if !errors.Is(err, tt.err) || cloud.Transient(err) != tt.transient {
					t.Errorf("error %v, transient %t", err, cloud.Transient(err))
				}
				return
			}
			fake.Must(t, err)
			if client != nil || len(objects.Nodes) > 0 || objects.NoAccess == "" || !strings.Contains(AccessFix(objects.NoAccess), tt.fix) {
				t.Errorf("client %v, objects %+v, fix %q", client, objects, AccessFix(objects.NoAccess))
			}
		})
	}
}

func TestTheWayToKubernetes(t *testing.T) {
	for _, tt := range []struct {
		name     string
		endpoint string
		access   Access
		want     []run.Connection
	}{
		{"through the relay", fake.Endpoint, Access{Relay: "relay"}, []run.Connection{{Endpoint: fake.Endpoint, Relay: "relay"}}},
		{"known to be closed", fake.Endpoint, Access{KnownClosed: "denied"}, nil},
		{"no endpoint yet", "", Access{}, nil},
	} {
		f := newFixture(t)
		objects, _, err := f.observer.Kubernetes(t.Context(), cluster.ControlPlane{Endpoint: tt.endpoint}, tt.access)
		if err != nil || !slices.Equal(f.dialed, tt.want) || (objects.NoAccess != "") != (tt.want == nil) {
			t.Errorf("%s: dialed %v, NoAccess %q, error %v", tt.name, f.dialed, objects.NoAccess, err)
		}
	}
}

func TestADenialThatTheFirstReleaseStoredGetsTheSameFix(t *testing.T) {
	if fix := AccessFix("the Kubernetes API does not let this role in (Unauthorized)"); fix != AccessFix(deniedText) {
		t.Errorf("fix %q", fix)
	}
}
