package ec2

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// ExistingTemplate is a launch template with its own ID. It need not have all of its versions.
type ExistingTemplate struct {
	ID      string `yaml:"id"`
	Name    string `yaml:"name"`
	Default int    `yaml:"default"`
	// Versions has the data of each, by its number.
	Versions map[int]map[string]string `yaml:"versions"`
}

// RestoreLaunchTemplate adds a template that was created before the simulation.
func (s *Service) RestoreLaunchTemplate(existing ExistingTemplate) error {
	_, hasDefault := existing.Versions[existing.Default]
	switch {
	case existing.ID == "" || existing.Name == "" || !hasDefault:
		return errors.New("an existing launch template needs an id, a name, and its default among its versions")
	case slices.ContainsFunc(s.templates, func(t *LaunchTemplate) bool { return t.ID == existing.ID || t.Name == existing.Name }):
		return fmt.Errorf("launch template %s is there twice", existing.Name)
	}
	t := &LaunchTemplate{ID: existing.ID, Name: existing.Name, Default: existing.Default, replays: map[string]replay{}}
	for _, number := range slices.Sorted(maps.Keys(existing.Versions)) {
		t.numbered = number - 1
		s.AddVersion(t, existing.Versions[number])
	}
	s.templates = append(s.templates, t)
	s.taken[t.ID] = true
	return nil
}

// RestoreInstance adds one that has been running for a day.
func (s *Service) RestoreInstance(id, hostname, zone, imageID string, data map[string]string) *Instance {
	i := s.Launch(zone, imageID, data)
	i.ID = id
	i.Hostname = hostname
	i.Launched = i.Launched.Add(-24 * time.Hour)
	s.taken[id] = true
	s.taken[hostname] = true
	return i
}
