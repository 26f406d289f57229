package autoscaling

// Declared is what a stack says that a group launches: a launch configuration, or else templates.
type Declared struct {
	Configuration string `yaml:"configuration,omitempty"`
	// Templates has the group's own first, and then those of a mixed instances policy's overrides.
	Templates []TemplateVersion `yaml:"templates,omitempty"`
	Mixed     bool              `yaml:"mixed,omitempty"`
}

// TemplateVersion names a launch template by its ID or its name.
type TemplateVersion struct {
	ID      string `yaml:"id,omitempty"`
	Name    string `yaml:"name,omitempty"`
	Version string `yaml:"version,omitempty"`
}

// CreateConfiguration creates a launch configuration.
func (s *Service) CreateConfiguration(name string, data map[string]string) {
	if s.configurations == nil {
		s.configurations = map[string]map[string]string{}
	}
	s.configurations[name] = data
}

// HasConfiguration reports whether a launch configuration exists.
func (s *Service) HasConfiguration(name string) bool { return s.configurations[name] != nil }

// DeleteConfiguration deletes a launch configuration.
func (s *Service) DeleteConfiguration(name string) { delete(s.configurations, name) }

func (g *Group) setDeclared(d Declared) error {
	if (d.Configuration == "") == (len(d.Templates) == 0) {
		return invalid("Valid requests must contain either LaunchTemplate, LaunchConfigurationName or MixedInstancesPolicy parameter.")
	}
	if d.Configuration != "" && g.service.configurations[d.Configuration] == nil {
		return invalid("Launch configuration name not found - Launch configuration %s not found", d.Configuration)
	}
	var templates []*reference
	for _, named := range d.Templates {
		t, err := g.service.EC2.LaunchTemplate(named.ID, named.Name)
		if err != nil {
			return err
		}
		if _, err := t.Version(named.Version); err != nil {
			return err
		}
		templates = append(templates, &reference{t, named.Version})
	}
	g.configuration = d.Configuration
	g.templates = templates
	g.Mixed = nil
	if d.Mixed {
		g.Mixed = &[]string{}
	}
	return nil
}
