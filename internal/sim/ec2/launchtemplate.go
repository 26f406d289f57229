package ec2

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// LaunchTemplate is a launch template with all its versions.
type LaunchTemplate struct {
	ID, Name string
	Default  int
	Versions []*Version
	numbered int
	replays  map[string]replay // by client token
}

// Version is one version of a launch template.
type Version struct {
	Number int
	// Data holds the members of LaunchTemplateData, such as ImageId.
	Data        map[string]string
	description string
	created     time.Time
	// change is its creation, if that is in the journal.
	change *journal.Change
}

type replay struct {
	request string
	version *Version
}

// CreateLaunchTemplate creates a template with data as its first version.
func (s *Service) CreateLaunchTemplate(name string, data map[string]string) (*LaunchTemplate, error) {
	if _, err := s.LaunchTemplate("", name); err == nil {
		return nil, wire.Refuse("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.")
	}
	s.created++
	t := &LaunchTemplate{ID: fmt.Sprintf("lt-%017x", s.created), Name: name, Default: 1, replays: map[string]replay{}}
	if s.taken[t.ID] {
		return s.CreateLaunchTemplate(name, data)
	}
	s.templates = append(s.templates, t)
	s.AddVersion(t, data)
	return t, nil
}

// DeleteLaunchTemplate deletes a template, if it exists.
func (s *Service) DeleteLaunchTemplate(id string) {
	s.templates = slices.DeleteFunc(s.templates, func(t *LaunchTemplate) bool { return t.ID == id })
}

// AddVersion adds a version that holds exactly data.
func (s *Service) AddVersion(t *LaunchTemplate, data map[string]string) *Version {
	t.numbered++
	v := &Version{Number: t.numbered, Data: data, created: s.clock.Now()}
	t.Versions = append(t.Versions, v)
	return v
}

// LaunchTemplate finds a template by its ID or by its name, but not by both.
func (s *Service) LaunchTemplate(id, name string) (*LaunchTemplate, error) {
	if (id == "") == (name == "") {
		return nil, wire.Refuse("InvalidParameterCombination", "Either provide launch template ID or launch template name in the request.")
	}
	for _, t := range s.templates {
		if t.ID == id || t.Name == name {
			return t, nil
		}
	}
	if id != "" {
		return nil, wire.Refuse("InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist.", id)
	}
	return nil, wire.Refuse("InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", name)
}

// Version finds a version by number, $Latest or $Default.
func (t *LaunchTemplate) Version(which string) (*Version, error) {
	n, _ := strconv.Atoi(which)
	switch which {
	case "$Latest":
		n = t.Versions[len(t.Versions)-1].Number
	case "$Default":
		n = t.Default
	}
	i := slices.IndexFunc(t.Versions, func(v *Version) bool { return v.Number == n })
	if i < 0 {
		return nil, wire.Refuse("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version %s of %s.", which, t.ID)
	}
	return t.Versions[i], nil
}

func (t *LaunchTemplate) setDefault(r *wire.Request) (any, error) {
	v, err := t.Version(r.Values.Get("SetDefaultVersion"))
	if err == nil {
		t.Default = v.Number
	}
	return struct{}{}, err
}

func (t *LaunchTemplate) deleteVersions(r *wire.Request) (any, error) {
	doomed := r.List("LaunchTemplateVersion")
	if slices.Contains(doomed, strconv.Itoa(t.Default)) {
		return nil, wire.Refuse("InvalidParameterValue", "The default version cannot be deleted.")
	}
	goes := func(v *Version) bool { return slices.Contains(doomed, strconv.Itoa(v.Number)) }
	for _, v := range t.Versions {
		if goes(v) && v.change != nil {
			v.change.Deleted = true
		}
	}
	t.Versions = slices.DeleteFunc(t.Versions, goes)
	return struct{}{}, nil
}

type versionXML struct {
	ID           string         `xml:"launchTemplateId"`
	Name         string         `xml:"launchTemplateName"`
	Number       int            `xml:"versionNumber"`
	Description  string         `xml:"versionDescription,omitempty"`
	Default      bool           `xml:"defaultVersion"`
	Created      time.Time      `xml:"createTime"`
	ImageID      string         `xml:"launchTemplateData>imageId,omitempty"`
	InstanceType string         `xml:"launchTemplateData>instanceType,omitempty"`
	UserData     string         `xml:"launchTemplateData>userData,omitempty"`
	Profile      string         `xml:"launchTemplateData>iamInstanceProfile>name,omitempty"`
	Volumes      []volumeXML    `xml:"launchTemplateData>blockDeviceMappingSet>item"`
	Interfaces   []interfaceXML `xml:"launchTemplateData>networkInterfaceSet>item"`
}

type volumeXML struct {
	Device   string `xml:"deviceName"`
	Snapshot string `xml:"ebs>snapshotId,omitempty"`
}

// volumes reads members such as BlockDeviceMapping.1.DeviceName.
func (v *Version) volumes() (volumes []volumeXML) {
	for i := 1; ; i++ {
		prefix := fmt.Sprintf("BlockDeviceMapping.%d.", i)
		if v.Data[prefix+"DeviceName"] == "" {
			return volumes
		}
		volumes = append(volumes, volumeXML{v.Data[prefix+"DeviceName"], v.Data[prefix+"Ebs.SnapshotId"]})
	}
}

func (t *LaunchTemplate) describe(v *Version) versionXML {
	return versionXML{
		t.ID, t.Name, v.Number, v.description, v.Number == t.Default, v.created,
		v.Data["ImageId"], v.Data["InstanceType"], v.userData(), v.Data["IamInstanceProfile"], v.volumes(), v.interfaces(),
	}
}

func (s *Service) describeVersions(t *LaunchTemplate, r *wire.Request) (any, error) {
	var found []versionXML
	wanted := r.List("LaunchTemplateVersion")
	for _, which := range wanted {
		v, err := t.Version(which)
		if err != nil {
			return nil, err
		}
		found = append(found, t.describe(v))
	}
	if len(wanted) == 0 {
		for _, v := range slices.Backward(t.Versions) {
			found = append(found, t.describe(v))
		}
	}
	return versionPage(found, s.pages, r)
}

// describeAccountVersions gives the $Latest or $Default version, or both, of every template.
// AWS does not say whether a version that is both comes twice. Here it comes once.
func (s *Service) describeAccountVersions(r *wire.Request) (any, error) {
	wanted := r.List("LaunchTemplateVersion")
	numbered := slices.ContainsFunc(wanted, func(which string) bool { return which != "$Latest" && which != "$Default" })
	if len(wanted) == 0 || numbered {
		return nil, wire.Refuse("InvalidParameterCombination", "Without a launch template ID or name, the versions must be $Latest, $Default or both.")
	}
	var found []versionXML
	for _, t := range s.templates {
		var versions []*Version
		for _, which := range wanted {
			v, err := t.Version(which)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(versions, v) {
				versions = append(versions, v)
				found = append(found, t.describe(v))
			}
		}
	}
	// Where most lists have pages of 100, this one has 200.
	return versionPage(found, 2*s.pages, r)
}

type versionsXML struct {
	Versions []versionXML `xml:"launchTemplateVersionSet>item"`
	Next     string       `xml:"nextToken,omitempty"`
}

func versionPage(found []versionXML, size wire.PageSize, r *wire.Request) (versionsXML, error) {
	const maxResults = 200
	limit := r.Values.Get("MaxResults")
	n, _ := strconv.Atoi(limit)
	inRange := n >= 1 && n <= maxResults
	if r.Values.Has("MaxResults") && !inRange {
		return versionsXML{}, wire.Refuse("InvalidParameterValue", "MaxResults must be between 1 and %d.", maxResults)
	}
	page, next, err := wire.Page(found, min(size, maxResults), r.Values.Get("NextToken"), limit)
	return versionsXML{page, next}, err
}

func (s *Service) createVersion(t *LaunchTemplate, r *wire.Request) (any, error) {
	token, request := r.Values.Get("ClientToken"), r.Values.Encode()
	if len(token) > 128 || len(r.Values.Get("VersionDescription")) > 255 {
		return nil, wire.Refuse("InvalidParameterValue", "ClientToken takes 128 characters and VersionDescription 255.")
	}
	earlier, replayed := t.replays[token]
	if replayed && earlier.request != request {
		return nil, wire.Refuse("IdempotentParameterMismatch", "The client token has already been used with different parameters.")
	}
	v := earlier.version
	if !replayed {
		var err error
		if v, err = s.deriveVersion(t, r); err != nil {
			return nil, err
		}
		if token != "" {
			t.replays[token] = replay{request, v}
		}
	}
	return struct {
		Version versionXML `xml:"launchTemplateVersion"`
	}{t.describe(v)}, nil
}

// deriveVersion inherits nothing unless the request names a source version, and never a snapshot.
func (s *Service) deriveVersion(t *LaunchTemplate, r *wire.Request) (*Version, error) {
	data, from := map[string]string{}, 0
	if r.Values.Has("SourceVersion") {
		source, err := t.Version(r.Values.Get("SourceVersion"))
		if err != nil {
			return nil, err
		}
		maps.Copy(data, source.Data)
		maps.DeleteFunc(data, func(member, _ string) bool { return strings.HasSuffix(member, ".SnapshotId") })
		from = source.Number
	}
	for key := range r.Values {
		if member, ok := strings.CutPrefix(key, "LaunchTemplateData."); ok {
			data[member] = r.Values.Get(key)
		}
	}
	v := s.AddVersion(t, data)
	v.description = r.Values.Get("VersionDescription")
	v.change = &journal.Change{
		By: r.By, Kind: journal.LaunchTemplate, Name: t.Name, Object: t.ID,
		To: fmt.Sprintf("%s from %d", data["ImageId"], from), Started: v.created, Ended: v.created,
	}
	s.journal.Add(v.change)
	return v, nil
}

// userData is in base64, as EC2 keeps it. A scenario may give it as plain text.
func (v *Version) userData() string {
	given := v.Data["UserData"]
	if _, err := base64.StdEncoding.DecodeString(given); err == nil {
		return given
	}
	return base64.StdEncoding.EncodeToString([]byte(given))
}
