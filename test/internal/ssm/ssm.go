// Package ssm simulates the Parameter Store.
package ssm

import (
	"strings"

	"github.com/eks-upgrade/eks-upgrade/test/internal/ami"
	"github.com/eks-upgrade/eks-upgrade/test/internal/wire"
)

// Service holds the account's parameters and serves AWS's public ones.
type Service struct {
	images     *ami.Catalog
	parameters map[string]string
}

// New returns a store with only the public parameters.
func New(images *ami.Catalog) *Service { return &Service{images, map[string]string{}} }

// Put sets a parameter of the account.
func (s *Service) Put(name, value string) { s.parameters[name] = value }

// Get returns a parameter's value.
func (s *Service) Get(name string) (string, error) {
	value, ok := s.parameters[name]
	if !ok {
		value, ok = s.images.Parameter(name)
	}
	if !ok {
		return "", wire.Refuse("ParameterNotFound", "")
	}
	return value, nil
}

// Protocol implements [wire.Service].
func (*Service) Protocol() wire.Protocol { return wire.JSON11 }

// Prepare implements [wire.Service].
func (s *Service) Prepare(r *wire.Request) (*wire.Operation, error) {
	if r.Action != "GetParameter" {
		return nil, wire.NotSimulated("ssm:" + r.Action)
	}
	var in struct {
		Name           string
		WithDecryption bool
	}
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	arn := wire.ARN("ssm", "parameter/"+strings.TrimPrefix(in.Name, "/"))
	if strings.HasPrefix(in.Name, "/aws/service/") {
		arn = strings.Replace(arn, wire.Account, "", 1)
	}
	return &wire.Operation{Action: r.Action, Resource: arn, Target: in.Name, Run: func() (any, error) {
		value, err := s.Get(in.Name)
		return wire.Object{"Parameter": wire.Object{"ARN": arn, "Name": in.Name, "Type": "String", "Value": value}}, err
	}}, nil
}
