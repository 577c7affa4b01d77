package simd

import "testing"

func TestSettingLimitsImplementation(t *testing.T) {
	defer func(original []implementation) { availableImplementations = original }(availableImplementations)
	availableImplementations = []implementation{{name: "avx2"}, {name: "portable"}}
	for setting, expected := range map[string]string{"": "avx2", "avx512": "avx2", "AVX2": "avx2", "Portable": "portable"} {
		if selected, err := selectImplementation(setting); selected.name != expected || err != nil {
			t.Errorf("%q selects %s with error %v, expected %s", setting, selected.name, err, expected)
		}
	}
}
