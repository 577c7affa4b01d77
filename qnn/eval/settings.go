package eval

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
)

// listDifferingSettings returns, for each learner, the formatted value of each field in which those of
// its type differ. If their types or names differ, each also has the key "Learner".
func listDifferingSettings(learners []qnn.Learner) []map[string]string {
	all := make([]map[string]string, len(learners))
	firstValues, varies := map[[2]string]string{}, map[[2]string]bool{} // keyed by type name and field name
	makeKey := func(l qnn.Learner, field string) [2]string {
		if _, l = unwrapMethod(l); field == "Learner" {
			l = nil
		}
		return [2]string{fmt.Sprintf("%T", l), field}
	}
	for i, l := range learners {
		all[i] = map[string]string{"Learner": getLearnerName(l)}
		_, config := unwrapMethod(l)
		for _, field := range listExportedFields(config) {
			all[i][field] = formatSetting(reflect.ValueOf(config).FieldByName(field))
		}
		for field, value := range all[i] {
			k := makeKey(l, field)
			if firstValue, ok := firstValues[k]; !ok {
				firstValues[k] = value
			} else if firstValue != value {
				varies[k] = true
			}
		}
	}
	for i, settings := range all {
		maps.DeleteFunc(settings, func(field, _ string) bool { return !varies[makeKey(learners[i], field)] })
	}
	return all
}

// formatSetting formats the value of a Config field.
func formatSetting(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Func:
		return fmt.Sprintf("%p", v.Interface())
	case v.CanInt() && v.Int() == qnn.Off || v.CanFloat() && v.Float() == qnn.Off:
		return "Off"
	}
	return fmt.Sprint(v.Interface())
}

// distinguishNames returns a distinct name for each learner. Those that share one, but for the rank that a network
// chose, get the settings in which they differ, as in "Q(4-3), Penalty 10". Equal ones get a number, as in "DBNN #2".
func distinguishNames(learners []qnn.Learner, baseNames []string) []string {
	distinct := slices.Clone(baseNames)
	for i, name := range baseNames {
		var group []qnn.Learner
		position := 0
		for j, other := range baseNames {
			if j == i {
				position = len(group)
			}
			if findSharedName(name, other) != "" && (name == other || !isNamed(learners[i]) && !isNamed(learners[j])) {
				group = append(group, learners[j])
			}
		}
		if len(group) > 1 {
			distinct[i] += describeSettings(group[position], listDifferingSettings(group)[position])
		}
		for unnumbered, number := distinct[i], 2; slices.Contains(distinct[:i], distinct[i]); number++ {
			distinct[i] = fmt.Sprintf("%s #%d", unnumbered, number)
		}
	}
	return distinct
}

func isNamed(l qnn.Learner) bool {
	name, _ := unwrapMethod(l)
	return name != ""
}

// describeSettings lists those of the settings that l sets, each after a comma.
func describeSettings(l qnn.Learner, settings map[string]string) (text string) {
	_, config := unwrapMethod(l)
	if _, isFixed := config.(Given); isFixed {
		return ""
	}
	for _, field := range listExportedFields(config) {
		v := reflect.ValueOf(config).FieldByName(field)
		switch value, differs := settings[field]; {
		case !differs || v.IsZero():
		case v.Kind() == reflect.Bool || v.Kind() == reflect.Pointer || v.Kind() == reflect.Func:
			text += ", " + field
		case v.Kind() == reflect.Struct:
			text += fmt.Sprintf(", %s %.40s", field, fmt.Sprintf("%+v", v.Interface()))
		default:
			text += fmt.Sprintf(", %s %.40s", field, strings.TrimPrefix(value, "map"))
		}
	}
	return text
}
