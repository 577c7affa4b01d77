// Package seeded makes the property tests of a package that imports it
// deterministic. The flag -rapid.seed overrides the default seed.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
