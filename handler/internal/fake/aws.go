package fake

import (
	"slices"
	"strings"
	"sync"

	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/alarm"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/clients"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/controlplane"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/eksaddon"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/nodegroup"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/noderole"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// Endpoint is that of the cluster's Kubernetes API. Nothing dials it.
const Endpoint = "https://prod.invalid"

// AWS is one account with one cluster. A test may use its fields while no call is under way.
type AWS struct {
	ControlPlane cluster.ControlPlane
	Addons       map[string]addon.Addon
	// Catalogs has what EKS offers of the add-ons that are not installed.
	Catalogs map[string]addon.Catalog
	Groups   map[string]cluster.ManagedGroup
	Updates  []*Update
	// AccessEntries has each role's type of entry.
	AccessEntries map[string]string

	Scaling map[string]*asgtypes.AutoScalingGroup
	// Templates has, by launch template, the AMI of each version. The first is version 1, and the default.
	Templates map[string][]string
	// Images has the name of each AMI. Amazon owns those whose name begins with "amazon-".
	Images     map[string]string
	Parameters map[string]string
	// Alarms says of each alarm whether it is firing.
	Alarms map[string]bool

	mu    sync.Mutex
	calls []string
	// templateTokens has the launch template version that each client token added.
	templateTokens map[string]int64
	failures       map[string]error
	lost           map[string]bool
}

// NewAWS has an ACTIVE control plane on 1.32, and nothing else.
func NewAWS() *AWS {
	return &AWS{
		ControlPlane:   cluster.ControlPlane{Name: Cluster, Version: 32, Status: types.ClusterStatusActive, Endpoint: Endpoint},
		Addons:         map[string]addon.Addon{},
		Catalogs:       map[string]addon.Catalog{},
		Groups:         map[string]cluster.ManagedGroup{},
		AccessEntries:  map[string]string{},
		Scaling:        map[string]*asgtypes.AutoScalingGroup{},
		Templates:      map[string][]string{},
		Images:         map[string]string{},
		Parameters:     map[string]string{},
		Alarms:         map[string]bool{},
		templateTokens: map[string]int64{},
		failures:       map[string]error{},
		lost:           map[string]bool{},
	}
}

// Clients are the handler's real clients on top of the fake. A call that it does not have panics.
func (a *AWS) Clients() clients.Set {
	updates := update.Client{API: updateAPI{aws: a}, Cluster: Cluster}
	images := image.Client{EC2: imageAPI{aws: a}, SSM: parameterAPI{aws: a}}
	scaling := asg.Client{API: scalingAPI{aws: a}, EC2: instanceAPI{aws: a}, Images: images, Cluster: Cluster}
	return clients.Set{
		ControlPlane: controlplane.Client{EKS: controlPlaneAPI{aws: a}, Updates: updates, Cluster: Cluster},
		Updates:      updates,
		Addons:       eksaddon.Client{EKS: addonAPI{aws: a}, Cluster: Cluster},
		Groups:       nodegroup.Client{EKS: groupAPI{aws: a}, Cluster: Cluster},
		Scaling:      scaling,
		Images:       images,
		Roles:        noderole.Client{EKS: accessAPI{aws: a}, Scaling: scaling},
		Alarms:       alarm.Client{API: alarmAPI{aws: a}},
	}
}

// Fail makes a call fail without any effect, until it is given a nil error. The call is an operation,
// such as "DescribeAddon", or an operation and its object, such as "DescribeAddon coredns".
func (a *AWS) Fail(call string, err error) { a.failures[call] = err }

// LoseAnswer makes the next call of an operation take effect, and then fail with ErrServer.
func (a *AWS) LoseAnswer(operation string) { a.lost[operation] = true }

// Calls lists, sorted, the object of each call of an operation. Calls that failed count too.
func (a *AWS) Calls(operation string) []string {
	var objects []string
	for _, call := range a.calls {
		if object, found := strings.CutPrefix(call, operation+" "); found {
			objects = append(objects, object)
		}
	}
	slices.Sort(objects)
	return objects
}

// ForgetCalls empties the record of calls.
func (a *AWS) ForgetCalls() { a.calls = nil }

// serve records a call, and answers it unless it is to fail.
func serve[Output any](a *AWS, operation, object string, answer func() (*Output, error)) (*Output, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	call := operation + " " + object
	a.calls = append(a.calls, call)
	for _, name := range []string{call, operation} {
		if err := a.failures[name]; err != nil {
			return nil, err
		}
	}
	out, err := answer()
	if a.lost[operation] {
		delete(a.lost, operation)
		return nil, ErrServer
	}
	return out, err
}
