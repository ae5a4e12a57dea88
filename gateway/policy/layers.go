package policy

import (
	"maps"
	"slices"
	"strings"
)

// A layer is one profile, or an agent's own rules, with its place in the Spec.
type layer struct {
	Profile
	at location
}

// A stack flattens what one agent or profile extends: parents first, each once.
type stack struct {
	spec   *Spec
	layers []layer
	added  map[string]bool
}

func (s *Spec) agentLayers(name string) ([]layer, error) {
	agent := s.Agents[name]
	stack := stack{spec: s, added: map[string]bool{}}
	if s.DefaultProfile != "" && (agent.InheritDefault == nil || *agent.InheritDefault) {
		if err := stack.addProfile(s.DefaultProfile, location{"default_profile"}, nil); err != nil {
			return nil, err
		}
	}
	err := stack.add(layer{agent.Profile, location{"agents", name}}, nil)
	return stack.layers, err
}

func (s *Spec) profileLayers(name string, namedAt location) ([]layer, error) {
	stack := stack{spec: s, added: map[string]bool{}}
	err := stack.addProfile(name, namedAt, nil)
	return stack.layers, err
}

func (s *stack) add(l layer, trail []string) error {
	for i, parent := range l.Extends {
		if err := s.addProfile(parent, l.at.key("extends").index(i), trail); err != nil {
			return err
		}
	}
	s.layers = append(s.layers, l)
	return nil
}

func (s *stack) addProfile(name string, namedAt location, trail []string) error {
	profile, ok := s.spec.Profiles[name]
	switch {
	case !ok:
		return namedAt.errorf("there is no profile %q: %s", name, defineOrUse("profiles", s.spec.Profiles))
	case slices.Contains(trail, name):
		return namedAt.errorf("profiles extend each other in a circle (%s, %s): remove one of these links", strings.Join(trail, ", "), name)
	case s.added[name]:
		return nil
	}
	s.added[name] = true
	return s.add(layer{profile, location{"profiles", name}}, append(trail, name))
}

// defineOrUse is the fix for a name that the block does not define.
func defineOrUse[V any](block string, defined map[string]V) string {
	if len(defined) == 0 {
		return "define it under " + block
	}
	return "define it under " + block + ", or use one of " + strings.Join(sortedKeys(defined), ", ")
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
