package cloudformation

import (
	"fmt"
	"maps"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const exportsPerPage = 4

type export struct {
	StackID     string `xml:"ExportingStackId"`
	Name, Value string
}

// Export makes an export of a stack that is not simulated.
func (c *Service) Export(name, value string) {
	if c.outsideExports == nil {
		c.outsideExports = map[string]export{}
	}
	c.outsideExports[name] = export{wire.ARN("cloudformation", "stack/outside/00000000-0000-4000-8000-00000000eeee"), name, value}
}

func (c *Service) exports() map[string]export {
	all := map[string]export{}
	maps.Copy(all, c.outsideExports)
	for _, s := range c.stacks {
		for output, name := range s.exportNames {
			all[name] = export{s.ID, name, s.Outputs.Text(output)}
		}
	}
	return all
}

func (c *Service) exported(name string) (string, bool) {
	e, ok := c.exports()[name]
	return e.Value, ok
}

// checkExports refuses a name that another stack exports, and a change to an export that is imported.
func (s *Stack) checkExports(next map[string]string) error {
	existing := s.service.exports()
	for _, name := range slices.Sorted(maps.Keys(existing)) {
		e := existing[name]
		value, kept := next[name]
		if e.StackID != s.ID {
			if kept {
				return fmt.Errorf("export with name %s is already exported by stack %s", name, e.StackID)
			}
			continue
		}
		if kept && value == e.Value {
			continue
		}
		if importer := s.importer(name); importer != nil {
			return fmt.Errorf("export %s cannot be updated or deleted as it is in use by %s", name, importer.Name)
		}
	}
	return nil
}

func (s *Stack) importer(name string) *Stack {
	for _, other := range s.service.stacks {
		gone := other.Status == "DELETE_COMPLETE" || other.Status == "ROLLBACK_COMPLETE"
		if !gone && other.root() != s.root() && other.latest.Imports(name) {
			return other
		}
	}
	return nil
}

// publish sets the stack's outputs and exports.
func (s *Stack) publish(d *deployment) error {
	outputs, err := d.Outputs(s)
	if err != nil {
		return err
	}
	exports := map[string]string{}
	for output, name := range outputs.ExportNames {
		exports[name] = outputs.Values.Text(output)
	}
	if err := s.checkExports(exports); err != nil {
		return err
	}
	s.Outputs = outputs.Values
	s.exportNames = outputs.ExportNames
	return nil
}

func (c *Service) listExports(r *wire.Request) (any, error) {
	exports := c.exports()
	var all []export
	for _, name := range slices.Sorted(maps.Keys(exports)) {
		all = append(all, exports[name])
	}
	page, next, err := wire.Page(all, exportsPerPage, r.Values.Get("NextToken"), "")
	return struct {
		Exports   []export `xml:"Exports>member"`
		NextToken string   `xml:",omitempty"`
	}{page, next}, err
}
