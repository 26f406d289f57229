package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/review"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/sibling"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// source is where a command gets the resource's properties from. Flags win over a file.
type source struct {
	*app
	cluster, version, refresh, relay string
	exclude, waive, set              []string
	downgrade                        bool
	// onlyLooks is set for plan.
	onlyLooks bool

	file, stack, resource, parameterFile string
	parameters, nested, manifests        []string
	// scope is the part that --phase or --group asks for, or empty.
	scope spec.Scope
}

// connectionFlags are those of every command that acts on one cluster.
func (s *source) connectionFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&s.cluster, "cluster", "c", "", "the cluster's name")
	cmd.Flags().StringVar(&s.relay, "relay", "", "the kube-relay function, for a private endpoint")
}

func (s *source) upgradeFlags(cmd *cobra.Command) {
	s.connectionFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.version, "version", "", "the Kubernetes minor to go to")
	flags.StringVar(&s.refresh, "node-refresh", "", "a new value replaces the nodes that are behind their newest image")
	flags.StringSliceVar(&s.exclude, "exclude", nil, "groups that must not be rolled")
	flags.StringSliceVar(&s.waive, "waive", nil, "codes of findings that must not block")
	flags.BoolVar(&s.downgrade, "downgrade", false, "take the cluster back if --version is below the running one")
	flags.StringArrayVar(&s.set, "set", nil, "any other property, as Nodes.Surge=3")
	flags.StringVarP(&s.file, "file", "f", "", "a template, or a file of the resource's properties; - is stdin")
	flags.StringVar(&s.stack, "stack", "", "the deployed stack, for its parameters and resources, and without --file its template")
	flags.StringVar(&s.resource, "resource", "", "the logical ID, if the template has several upgrade resources")
	flags.StringArrayVarP(&s.parameters, "parameter", "p", nil, "a template parameter, as Name=value")
	flags.StringVar(&s.parameterFile, "parameters", "", "a file of template parameters, or a Git sync deployment file")
	flags.StringArrayVar(&s.nested, "nested", nil, "the template of a nested stack, as LogicalID=FILE")
	flags.StringArrayVar(&s.manifests, "manifests", nil, "a file or folder of Kubernetes manifests to check for removed APIs")
}

// request gathers the properties, and checks them.
func (s *source) request(ctx context.Context, cfg engine.Config) (engine.Request, error) {
	req := engine.Request{LogicalID: "cli", Manual: &review.Manual{Preview: s.onlyLooks}}
	f, err := s.readFiles()
	if err != nil {
		return req, err
	}
	if f.body.At("Resources").Given() || (s.stack != "" && !f.body.Given()) {
		req.Desired, err = s.fromTemplate(ctx, cfg, f, req.Manual)
	} else {
		req.Desired, err = s.fromProperties(ctx, cfg, f, req.Manual)
	}
	if err == nil {
		err = validate(req.Desired)
	}
	if err != nil {
		return req, err
	}
	req.Manual.Manifests, err = s.readManifests()
	return req, err
}

func (s *source) fromTemplate(ctx context.Context, cfg engine.Config, f files, manual *review.Manual) (spec.Document, error) {
	src, err := s.templateSource(ctx, cfg, f)
	if err != nil {
		return nil, err
	}
	t, err := s.loadTemplate(src)
	if err != nil {
		return nil, err
	}
	manual.Template = t
	manual.StackID = t.Own.Resource.StackID
	err = s.mustBeKnown(t.Own)
	if err == nil && t.Both {
		err = s.mustBeKnown(*t.Nodes)
	}
	return t.Own.Document, err
}

// mustBeKnown refuses unresolved properties. A plan can do without all but the required ones, and says so.
func (s *source) mustBeKnown(d review.Declared) error {
	flags := "--stack, --parameter"
	if s.stack != "" {
		flags = "--parameter"
	}
	for _, omission := range d.Omitted {
		if omission.Required() || !s.onlyLooks {
			return badInput("resource %s: %w: give it with %s or the property's own flag", d.Resource.ID, omission, flags)
		}
	}
	return nil
}

// fromProperties takes the flags, and a file that has a resource or only its properties.
func (s *source) fromProperties(ctx context.Context, cfg engine.Config, f files, manual *review.Manual) (spec.Document, error) {
	if len(s.parameters) > 0 || len(s.nested) > 0 || s.parameterFile != "" || s.resource != "" {
		return nil, badInput("parameters, --nested and --resource need a template: give --file or --stack")
	}
	if s.stack != "" {
		deployed, err := stack.NewAccount(ctx, cfg.AWS).Stack(s.stack)
		if err != nil {
			return nil, stackError(err)
		}
		manual.StackID = deployed.ID
	}
	properties := f.body
	if properties.At("Properties").Given() {
		properties = properties.At("Properties")
	}
	properties, err := s.override(properties)
	if err != nil {
		return nil, err
	}
	for _, name := range properties.Names() {
		if template.HasCall(properties.At(name)) {
			return nil, badInput("%.100s refers to a template: give the whole template, or the value by a flag", name)
		}
	}
	return sibling.NewRequest(properties).Document, nil
}

func validate(doc spec.Document) error {
	_, err := spec.Parse(doc)
	for _, required := range []struct{ name, flag string }{{"ClusterName", "--cluster"}, {"Version", "--version"}} {
		if doc[required.name] == nil {
			return badInput("%w: give %s, --file or --stack", err, required.flag)
		}
	}
	if err != nil {
		return exit{exitBadInput, err}
	}
	return nil
}

func (s *source) override(properties template.Value) (template.Value, error) {
	if properties.Unresolved != nil {
		return properties, nil
	}
	// A person's run is in no chain, and has no function to name.
	for _, name := range []string{"ServiceToken", "ServiceTimeout", "Continues"} {
		properties = properties.With(template.Value{}, name)
	}
	for path, text := range map[string]string{"ClusterName": s.cluster, "Version": s.version, "NodeRefresh": s.refresh, "KubernetesRelay": s.relay} {
		if text != "" {
			properties = properties.With(template.Text(text), path)
		}
	}
	if s.downgrade {
		properties = properties.With(template.Text(string(spec.Downgrade)), "OnLowerVersion")
	}
	for path, texts := range map[string][]string{"Nodes.Exclude": s.exclude, "Preflight.Waive": s.waive} {
		list := properties.At(strings.Split(path, ".")...)
		if list.Items == nil && list.Given() && len(texts) > 0 {
			return properties, badInput("a flag cannot add to %s, which the file does not give as a plain list", path)
		}
		for _, text := range texts {
			list.Items = append(list.Items, template.Text(text))
			properties = properties.With(list, strings.Split(path, ".")...)
		}
	}
	for _, assignment := range s.set {
		path, text, ok := strings.Cut(assignment, "=")
		if !ok || path == "" {
			return properties, badInput("--set %q is not of the form Nodes.Surge=3", assignment)
		}
		value := template.Text(text)
		if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
			var err error
			if value, err = template.Parse([]byte(text)); err != nil {
				return properties, badInput("--set %s: %w", path, err)
			}
		}
		properties = properties.With(value, strings.Split(path, ".")...)
	}
	return properties, nil
}

// chore is the properties of a command that goes to no version.
func (s *source) chore(settings ...string) (spec.Document, spec.Properties, error) {
	s.version, s.set = "1.99", settings
	properties, err := s.override(template.Value{})
	if s.cluster == "" {
		err = badInput("give --cluster")
	}
	doc := sibling.NewRequest(properties).Document
	if err == nil {
		err = validate(doc)
	}
	if err != nil {
		return nil, spec.Properties{}, err
	}
	parsed, err := spec.Parse(doc)
	if err != nil {
		err = fmt.Errorf("reading the flags: %w", err)
	}
	return doc, parsed, err
}
