// Package manifest holds plain Kubernetes objects for a scenario, and loads them into an API server.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// The annotations with which a pod, or its template, tells the lab how to play it.
const (
	prefix = "lab.eks-upgrade.test/"
	// StartDelay is the time from being scheduled to being Ready, such as "30s".
	StartDelay = prefix + "start-delay"
	// Unready keeps a running pod from being Ready.
	Unready = prefix + "unready"
	// Node is where a pod starts out, as if the scheduler had put it there.
	Node = prefix + "node"
	// StandIn marks a pod whose controller does not run in the lab. Its value is Recreate or WithNode.
	StandIn = prefix + "stand-in"
)

// What the lab does for the controller of a [StandIn] pod.
const (
	// Recreate makes the same pod again once it is gone.
	Recreate = "recreate"
	// WithNode lets it end with its node.
	WithNode = "with-node"
)

// FargateScheduler is the schedulerName that EKS gives the pods of a Fargate profile. The lab makes a node for each.
const FargateScheduler = "fargate-scheduler"

// The label and the taint of a node on Fargate.
const (
	ComputeType = "eks.amazonaws.com/compute-type"
	Fargate     = "fargate"
)

// List is objects. In YAML each entry is an object, or the text of a manifest file.
type List []*unstructured.Unstructured

// UnmarshalYAML reads objects as kubectl does.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		return fmt.Errorf("line %d: expected a list of Kubernetes objects", node.Line)
	}
	for _, entry := range node.Content {
		if err := l.addEntry(entry); err != nil {
			return fmt.Errorf("line %d: %w", entry.Line, err)
		}
	}
	return nil
}

func (l *List) addEntry(entry *yaml.Node) error {
	if entry.Kind == yaml.ScalarNode {
		return l.addText(entry.Value)
	}
	text, err := yaml.Marshal(entry)
	if err != nil {
		return err
	}
	return l.addText(string(text))
}

func (l *List) addText(text string) error {
	for documents := kubeyaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var document runtime.RawExtension
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if document.Raw == nil {
			continue // Only comments.
		}
		o := &unstructured.Unstructured{}
		if o.UnmarshalJSON(document.Raw) != nil {
			return errors.New("a manifest needs an apiVersion and a kind")
		}
		if err := l.addObject(o); err != nil {
			return err
		}
	}
}

func (l *List) addObject(o *unstructured.Unstructured) error {
	if o.IsList() {
		return o.EachListItem(func(item runtime.Object) error { return l.addObject(item.(*unstructured.Unstructured)) })
	}
	if o.GetAPIVersion() == "" || o.GetName() == "" {
		return fmt.Errorf("this %s needs an apiVersion and a metadata.name", o.GetKind())
	}
	*l = append(*l, o)
	return nil
}

// MarshalYAML writes each object as it would stand in a file.
func (l List) MarshalYAML() (any, error) {
	objects := make([]map[string]any, len(l))
	for i, o := range l {
		objects[i] = o.Object
	}
	return objects, nil
}
