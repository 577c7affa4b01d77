package qnn

import (
	"maps"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A Schema holds the names that a model was fitted with. Its fields are those
// of Dataset.
type Schema struct {
	Features   []string
	Classes    []string
	Categories map[string][]string
	Label      string
}

// Schema returns a copy of the names in d, with defaults for those it lacks.
func (d *Dataset) Schema() Schema {
	return Schema{Features: d.getFeatureNames(), Classes: d.getClassNames(), Categories: d.Categories, Label: d.Label}.Clone()
}

// getFeatureNames returns d.Features, or the default names if that is nil.
func (d *Dataset) getFeatureNames() []string {
	if _, featureCount := d.Dims(); d.Features == nil {
		return names.GenerateFeatures(featureCount)
	}
	return d.Features
}

// getClassNames returns d.Classes, or the default names if that is nil.
func (d *Dataset) getClassNames() []string {
	if d.Classes == nil && len(d.Y) > 0 {
		return names.GenerateClasses(min(slices.Max(d.Y)+1, maxUnnamedClasses))
	}
	return d.Classes
}

// Clone returns a copy that shares no memory with s.
func (s Schema) Clone() Schema {
	categories := maps.Clone(s.Categories)
	for column, values := range categories {
		categories[column] = slices.Clone(values)
	}
	return Schema{slices.Clone(s.Features), slices.Clone(s.Classes), categories, s.Label}
}
