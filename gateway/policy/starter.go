package policy

import _ "embed" // for the starter policy

// Starter is the profiles and agents blocks of the starter config, as YAML.
//
//go:embed starter.yaml
var Starter string
