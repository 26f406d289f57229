package autoscaling

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

type templateXML struct {
	ID      string `xml:"LaunchTemplateId"`
	Name    string `xml:"LaunchTemplateName"`
	Version string
}

type instanceXML struct {
	ID                      string `xml:"InstanceId"`
	AvailabilityZone        string
	LifecycleState          string
	ProtectedFromScaleIn    bool
	LaunchTemplate          *templateXML
	LaunchConfigurationName string `xml:",omitempty"`
	WeightedCapacity        string `xml:",omitempty"`
}

type overrideXML struct {
	InstanceType                string
	ImageID                     string `xml:"ImageId,omitempty"`
	WeightedCapacity            string `xml:",omitempty"`
	LaunchTemplateSpecification *templateXML
}

type policyXML struct {
	Template  *templateXML  `xml:"LaunchTemplate>LaunchTemplateSpecification"`
	Overrides []overrideXML `xml:"LaunchTemplate>Overrides>member"`
}

type groupXML struct {
	AutoScalingGroupName              string
	CreatedTime                       time.Time
	MinSize, MaxSize, DesiredCapacity int
	Zones                             []string `xml:"AvailabilityZones>member"`
	VPCZoneIdentifier                 string
	LaunchConfigurationName           string `xml:",omitempty"`
	LaunchTemplate                    *templateXML
	MixedInstancesPolicy              *policyXML
	WarmPoolConfiguration             *struct{ MinSize int }
	Operator                          *struct{ Principal string }
	Instances                         []instanceXML                  `xml:"Instances>member"`
	Suspended                         []struct{ ProcessName string } `xml:"SuspendedProcesses>member"`
	Tags                              []struct{ Key, Value string }  `xml:"Tags>member"`
}

func (t *reference) describe() *templateXML { return &templateXML{t.ID, t.Name, t.version} }

// describeWeight is empty for a group without weights.
func (g *Group) describeWeight() string {
	if g.Weight == 1 {
		return ""
	}
	return strconv.Itoa(g.Weight)
}

func (g *Group) describeMembers(states ...string) (found []instanceXML) {
	for _, m := range g.inState(states...) {
		x := instanceXML{ID: m.ID, AvailabilityZone: m.Zone, LifecycleState: m.state, ProtectedFromScaleIn: g.Protected, LaunchConfigurationName: m.configuration}
		if m.template != nil {
			x.LaunchTemplate = &templateXML{m.template.ID, m.template.Name, strconv.Itoa(m.version)}
		}
		x.WeightedCapacity = g.describeWeight()
		found = append(found, x)
	}
	return found
}

func (g *Group) describe() groupXML {
	x := groupXML{
		AutoScalingGroupName: g.name, CreatedTime: g.created, MinSize: g.min, MaxSize: g.max, DesiredCapacity: g.desired,
		VPCZoneIdentifier: strings.Join(g.Subnets, ","), LaunchConfigurationName: g.configuration, Instances: g.describeMembers(pending, inService, terminating),
	}
	x.Zones, _ = g.zones()
	if g.Mixed != nil {
		x.MixedInstancesPolicy = &policyXML{g.templates[0].describe(), []overrideXML{{InstanceType: "m6i.large", ImageID: g.OverrideImage, WeightedCapacity: g.describeWeight()}}}
		for _, t := range g.templates[1:] {
			x.MixedInstancesPolicy.Overrides = append(x.MixedInstancesPolicy.Overrides, overrideXML{InstanceType: "m7g.large", WeightedCapacity: g.describeWeight(), LaunchTemplateSpecification: t.describe()})
		}
	} else if len(g.templates) > 0 {
		x.LaunchTemplate = g.templates[0].describe()
	}
	if g.WarmPool > 0 {
		x.WarmPoolConfiguration = &struct{ MinSize int }{g.WarmPool}
	}
	if g.Operator != "" {
		x.Operator = &struct{ Principal string }{g.Operator}
	}
	for _, process := range g.Suspended {
		x.Suspended = append(x.Suspended, struct{ ProcessName string }{process})
	}
	for _, key := range slices.Sorted(maps.Keys(g.Tags)) {
		x.Tags = append(x.Tags, struct{ Key, Value string }{key, g.Tags[key]})
	}
	return x
}

func (s *Service) describeGroups(r *wire.Request) (any, error) {
	names, keys := r.List("AutoScalingGroupNames.member"), r.List("Filters.member.1.Values.member")
	if r.Values.Has("Filters.member.2.Name") || keys != nil && r.Values.Get("Filters.member.1.Name") != "tag-key" {
		return nil, wire.NotSimulated("a filter other than tag-key")
	}
	var found []groupXML
	for _, g := range s.groups {
		tagged := slices.ContainsFunc(keys, func(key string) bool { return g.Tags[key] != "" })
		if (names == nil || slices.Contains(names, g.name)) && (keys == nil || tagged) {
			found = append(found, g.describe())
		}
	}
	page, next, err := wire.Page(found, s.Pages, r.Values.Get("NextToken"), r.Values.Get("MaxRecords"))
	return struct {
		Groups    []groupXML `xml:"AutoScalingGroups>member"`
		NextToken string     `xml:",omitempty"`
	}{page, next}, err
}

func (s *Service) describeConfigurations(r *wire.Request) any {
	type configurationXML struct {
		Name    string `xml:"LaunchConfigurationName"`
		ImageID string `xml:"ImageId"`
	}
	var out struct {
		Configurations []configurationXML `xml:"LaunchConfigurations>member"`
	}
	for _, name := range r.List("LaunchConfigurationNames.member") {
		if data := s.configurations[name]; data != nil {
			out.Configurations = append(out.Configurations, configurationXML{name, data["ImageId"]})
		}
	}
	return out
}

func (g *Group) describeWarmPool(*wire.Request) (any, error) {
	return struct {
		Instances []instanceXML `xml:"Instances>member"`
	}{g.describeMembers(warmed)}, nil
}

func (g *Group) describeActivities(*wire.Request) (any, error) {
	type activityXML struct{ StatusCode, StatusMessage string }
	var out struct {
		Activities []activityXML `xml:"Activities>member"`
	}
	if g.lastFailure != "" {
		out.Activities = []activityXML{{"Failed", g.lastFailure}}
	}
	return out, nil
}

func (g *Group) describeRefreshes(*wire.Request) (any, error) {
	type refreshXML struct {
		ID     string `xml:"InstanceRefreshId"`
		Status string
	}
	var out struct {
		Refreshes []refreshXML `xml:"InstanceRefreshes>member"`
	}
	if g.InstanceRefresh != "" {
		out.Refreshes = []refreshXML{{"refresh-of-" + g.name, g.InstanceRefresh}}
	}
	return out, nil
}
